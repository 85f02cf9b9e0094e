CREATE TABLE members (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
-- `returned` is NULL while the book is out.
CREATE TABLE loans (id INTEGER PRIMARY KEY, member INTEGER NOT NULL, returned TEXT);
CREATE TABLE fines (id INTEGER PRIMARY KEY, member INTEGER NOT NULL, cents INTEGER NOT NULL);
