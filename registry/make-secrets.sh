#!/bin/sh
# Writes the passwords and the API key that docker-compose.yml reads, to an owner-only .env.
set -eu
file="${1:-$(dirname "$0")/../.env}"
if [ -e "$file" ]; then
  echo "$file exists already, and the database knows its passwords. It was left alone." >&2
  exit 1
fi
umask 077
for name in DATABASE_PASSWORD LOG_PASSWORD ADMIN_PASSWORD SERVICE_PASSWORD API_KEY GRAFANA_PASSWORD; do
  echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >"$file"
echo "Wrote $file. Next: docker compose up --detach"
