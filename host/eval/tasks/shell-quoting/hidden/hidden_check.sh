set -eux
script=$PWD/archive.sh
cd "$(mktemp -d "$TMPDIR/check.XXXXXX")"
mkdir -p "my logs/deeper" empty
touch "my logs/a.log" "my logs/b  c.log" "my logs/notes.txt" "my logs/deeper/d.log"

moved=$(sh "$script" "my logs" "old logs/june")
test "$moved" -eq 2
test -f "old logs/june/a.log"
test -f "old logs/june/b  c.log"
test ! -e "my logs/a.log"
test -f "my logs/notes.txt"
test -f "my logs/deeper/d.log"

moved=$(sh "$script" empty elsewhere 2>&1)
test "$moved" -eq 0
