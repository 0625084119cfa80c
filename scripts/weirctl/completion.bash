# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for weirctl. It takes all that it offers from weirctl's help.

# _weirctl_grammar COMMAND: from an object's help, a line for each of the command's
# keywords, followed by the values that it takes. With no COMMAND, the commands too.
_weirctl_grammar()
{
	awk -v command="$1" '
	function add(line) { gsub(/\.\.\./, "", line); text = text " " line }

	/^(Usage:)? +weirctl / {
		sub(/^(Usage:)? +weirctl +[^ ]+/, "")
		verb = $1 ~ /^[a-z]/ ? $1 : ""
		sub(/^ *[a-z]+/, "")
		if (verb != "" && command == "")
			print verb
		wanted = verb == command
	}
	$2 == ":=" { wanted = index(text, " " $1); $1 = $2 = "" }
	/^PARAMETER/ { parameters = index(text, " PARAMETER") }
	!NF { wanted = parameters = 0 }
	wanted { add($0) }
	parameters { for (i = 1; i <= NF; i++) if ($i ~ /^[a-z]+_/) print $i, "NUMBER" }

	# A word, or the choices between braces.
	function item(    words) {
		if (token[++at] != "{")
			return token[at]
		while (++at <= n && token[at] != "}")
			if (token[at] != "|")
				words = words " " token[at]
		return substr(words, 2)
	}

	END {
		n = split(text, token)
		while (at < n) {
			count = split(item(), keywords)
			values = keywords[1] ~ /^[a-z]/ && token[at + 1] ~ /^[{A-Z]/ ? item() : ""
			for (i = 1; i <= count; i++)
				if (keywords[i] ~ /^[a-zA-Z]/)
					print keywords[i], values
		}
	}'
}

# _weirctl_offer WORD...: a word in capitals stands for a kind of value.
_weirctl_offer()
{
	local word path

	for word; do
		case $word in
		FILE) compopt -o default ;;
		NETDEV) for path in /sys/class/net/*/; do _weirctl_device "$path"; done ;;
		RDMADEV) for path in /sys/class/infiniband/*/; do _weirctl_device "$path"; done ;;
		PORT)
			while IFS=' @:' read -r path _; do
				_weirctl_device "/sys/class/net/$path"
			done < <(ip -brief link show type swdcb 2>/dev/null)
			;;
		[[:upper:]]*) ;;
		"$cur"*) COMPREPLY+=("$word") ;;
		esac
	done
}

# _weirctl_device PATH: quoted, since a device's name may hold anything.
_weirctl_device()
{
	local name=${1%/}

	name=${name##*/}
	[[ ! -d $1 || -z $name || $name != "$cur"* ]] || COMPREPLY+=("$(printf %q "$name")")
}

# _weirctl_arguments HELP WORD...: what may follow these words, which follow an object.
_weirctl_arguments()
{
	local help=$1 command='' keyword values
	local -a choices
	local -A takes

	shift
	[ $# != 0 ] || _weirctl_offer help
	if [[ $# != 0 && $help =~ weirctl\ [a-z]+\ "$1"[[:space:]] && $1 = [[:lower:]]* ]]; then
		command=$1
		shift
	fi
	while read -r keyword values; do
		takes[$keyword]=$values
	done < <(_weirctl_grammar "$command" <<<"$help")

	choices=("${!takes[@]}")
	while [ $# != 0 ]; do
		values=${takes[$1]:-}
		[[ -z $values || $# != 1 ]] || read -ra choices <<<"$values"
		shift
		[[ -z $values || $# = 0 ]] || shift
	done
	_weirctl_offer "${choices[@]}"
}

_weirctl()
{
	local PATH=$PATH:/usr/local/sbin:/usr/sbin IFS=$' \t\n'
	local line=${COMP_LINE:0:COMP_POINT} cur help
	local -a words objects options

	# Not COMP_WORDS, which has 26:3 as three words.
	cur=${line##*[[:space:]]}
	read -ra words <<<"${line%"$cur"}"
	words=("${words[@]:1}")
	while [[ ${words[0]:-} = -* ]]; do
		words=("${words[@]:1}")
	done

	COMPREPLY=()
	help=$("$1" help 2>/dev/null) || return
	mapfile -t objects < <(sed -nE 's/^  ([a-z]+)  .*/\1/p' <<<"$help")
	mapfile -t options < <(sed -nE 's/^  (-.), (--[a-z-]+).*/\1\n\2/p' <<<"$help")

	if [[ ${#words[@]} = 0 && $cur = -* ]]; then
		_weirctl_offer "${options[@]}"
	elif [ "${#words[@]}" = 0 ]; then
		_weirctl_offer "${objects[@]}" help
	elif [[ " ${objects[*]} " = *" ${words[0]} "* ]]; then
		_weirctl_arguments "$("$1" "${words[0]}" help 2>/dev/null)" "${words[@]:1}"
	fi
}

complete -F _weirctl weirctl
