SELECT name,
    (SELECT COUNT(*) FROM loans WHERE member = members.id AND returned IS NULL),
    (SELECT COALESCE(SUM(cents), 0) FROM fines WHERE member = members.id)
FROM members
ORDER BY id;
