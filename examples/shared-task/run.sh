#!/bin/sh
# Takes the challenge from nothing to its final results, which it writes to the current folder.
# It needs a running server at $CALBC_SERVER, with the same settings as this shell, since it makes the tokens itself.
set -eu
here=$(dirname "$0")

CALBC_TOKEN=$(calbc manage createtoken casos-organiser --organiser)
export CALBC_TOKEN
calbc organise create "$here/entidades.toml" "$here/enlazado.toml" --yes
calbc organise baseline entidades
calbc organise open entidades --yes
calbc organise open enlazado --yes

lince=$(calbc manage createtoken casos-lince --team lince)
tortuga=$(calbc manage createtoken casos-tortuga --team tortuga)
calbc organise approve entidades lince tortuga
calbc submit "$here/runs/lince.jsonl" --round entidades --also enlazado --token "$lince"
calbc submit "$here/runs/tortuga.jsonl" --round entidades --also enlazado --token "$tortuga"

calbc organise wait entidades
calbc organise close entidades
calbc organise close enlazado
calbc organise change enlazado blind=false --yes
calbc organise release-gold entidades --yes
calbc organise export entidades -o entidades.csv
calbc organise export enlazado -o enlazado.csv

calbc organise build entidades --method weighted
calbc organise publish entidades --yes
calbc download release --round entidades --as jsonl -o silver.jsonl.gz
