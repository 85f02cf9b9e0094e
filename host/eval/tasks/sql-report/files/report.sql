SELECT name, COUNT(loans.id), SUM(cents)
FROM members
LEFT JOIN loans ON loans.member = members.id
JOIN fines ON fines.member = members.id
WHERE returned IS NULL
GROUP BY name
ORDER BY members.id;
