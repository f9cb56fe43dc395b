#!/usr/bin/env bash
# Installs the package outside the checkout, from a tarball and from a git URL of HEAD, and uses it as a user would.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

try_install() {
  printf '\n-- from %s\n' "$1"
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install --no-audit --no-fund --prefer-offline "$2"
  test ! -e node_modules/date-backfill/test
  node_modules/.bin/backfill demo
  node -e "require('assert')(require('date-backfill/config.schema.json').properties.sources)" --input-type=commonjs
  node -e "import { openDataset } from 'date-backfill'" --input-type=module
  # The declarations must hold with none of our development dependencies.
  cp "$root/test/api/consumer.ts" .
  "$root/node_modules/.bin/tsc" --noEmit --strict --module nodenext --target es2022 consumer.ts
}

(cd "$root" && npm pack --silent --pack-destination "$scratch")
try_install tarball "$scratch"/date-backfill-*.tgz

git init -q --bare -b main "$scratch/repository.git"
git -C "$scratch/repository.git" fetch -q --update-shallow "$root" HEAD:main
try_install git "git+file://$scratch/repository.git"
