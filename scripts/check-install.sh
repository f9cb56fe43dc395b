#!/usr/bin/env bash
# Installs the package outside the checkout in each way that a user can, and uses it as a user would.
# It takes the tarball that `npm pack` has made.
set -euo pipefail
tarball=$(realpath "${1:?Name the tarball that npm pack has made.}")
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export npm_config_audit=false npm_config_fund=false npm_config_prefer_offline=true

in_project() {
  echo '{ "private": true, "type": "module" }' >package.json
  npm install "$1"
  test ! -e node_modules/date-backfill/test
  node_modules/.bin/backfill demo
  node -e "require('assert')(require('date-backfill/config.schema.json').else.properties.sources)" --input-type=commonjs
  node -e "import { openDataset } from 'date-backfill'" --input-type=module
  # The declarations must hold with none of our development dependencies.
  cp "$root/test/api/consumer.ts" .
  "$root/node_modules/.bin/tsc" --noEmit --strict --module nodenext --target es2022 consumer.ts
}

globally() {
  npm install --global --prefix "$PWD" "$1"
  npm ls --global --prefix "$PWD" --all >/dev/null
  test ! -e lib/node_modules/date-backfill/test
  bin/backfill demo
}

# Runs a check in the background, in a directory of its own.
declare -A checks
start() {
  mkdir "$scratch/$1"
  (cd "$scratch/$1"; "$2" "$3") >"$scratch/$1.log" 2>&1 &
  checks[$1]=$!
}

git init -q --bare -b main "$scratch/repository.git"
git -C "$scratch/repository.git" fetch -q --update-shallow "$root" HEAD:main

start tarball in_project "$tarball"
start git in_project "git+file://$scratch/repository.git"
start git-global globally "git+file://$scratch/repository.git"

status=0
for name in "${!checks[@]}"; do
  result=passed
  wait "${checks[$name]}" || { result=FAILED status=1; }
  printf '\n-- %s: %s\n' "$name" "$result"
  cat "$scratch/$name.log"
done
exit "$status"
