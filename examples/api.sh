# For the guides: `source examples/api.sh`, and then `api METHOD PATH [curl options]` calls the Belfry of `npm start`.
# BELFRY_URL and BELFRY_API_KEY name another one, and `TOKEN=... api ...` calls as an app does.
api() {
  local stored='JSON.parse(fs.readFileSync(process.argv[1])).apiKey'
  local file="${BELFRY_DATA_DIR:-.belfry}/credentials.json" key="${TOKEN:-${BELFRY_API_KEY:-}}"
  if [ -z "$key" ] && [ ! -f "$file" ]; then
    echo 'No key was found. Run `npm start` in this folder first, or set BELFRY_API_KEY.' >&2
    return 1
  fi
  curl --silent --show-error --fail-with-body --write-out '\n' \
    -X "$1" "${BELFRY_URL:-http://127.0.0.1:${PORT:-4000}}$2" \
    -H "Authorization: Bearer ${key:-$(node -p "$stored" "$file")}" "${@:3}"
}
