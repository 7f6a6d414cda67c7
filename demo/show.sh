# How the demo talks.

if [[ -t 1 ]]; then bold=$'\e[1m' dim=$'\e[2m' plain=$'\e[0m'; else bold= dim= plain=; fi

say() { printf '\n%s# %s%s\n' "$bold" "$*" "$plain"; }

# Prints a command as one would type it, and runs it.
show() {
  local word line=
  for word in "$@"; do
    if [[ $word =~ ^[[:alnum:]_./:,=-]+$ ]]; then line+=" $word"; else line+=" \"${word//\"/\\\"}\""; fi
  done
  printf '%s$%s%s\n' "$dim" "$line" "$plain"
  "$@"
}
