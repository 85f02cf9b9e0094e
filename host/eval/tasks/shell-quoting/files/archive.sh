#!/bin/sh
mkdir -p $2
count=0
for file in $1/*.log; do
    mv $file $2
    count=$((count + 1))
done
echo $count
