# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# `make scenario`. Python plans the guest's job and reports on it. It runs on the host,
# since under emulation it would take longer than the job.

TOPOLOGIES=$TREE/scripts/scenario/topologies

# topology_file NAME: prints the path of the built-in scenario of that name, or else of
# the user's file.
topology_file()
{
	local names=("$TOPOLOGIES"/*.topo)

	names=("${names[@]##*/}")
	if [[ $1 != */* && -f $TOPOLOGIES/$1.topo ]]; then
		echo "$TOPOLOGIES/$1.topo"
	elif [ -f "$1" ]; then
		echo "$1"
	else
		die "NAME is '$1'; it must be a topology file, or one of: ${names[*]%.topo}"
	fi
}

# scenario_tool ACTION DIRECTORY LABEL OPTION...
scenario_tool()
{
	ROOT=$MAIN_ROOT SHARE=$2 in_root env PYTHONPATH=scripts \
		python3 -B -m scenario "$1" /mnt "${@:3}"
}

as_user()
{
	setpriv --reuid="${SUDO_UID:-0}" --regid="${SUDO_GID:-0}" --init-groups "$@"
}

# copy_results DIRECTORY OUT: first deletes an older run's captures, which would pass
# for this run's.
copy_results()
{
	local file

	as_user rm -f -- "$2"/run[1-8].pcap
	for file in "$1"/report/* "$1"/run*.pcap; do
		[ ! -f "$file" ] || as_user tee -- "$2/${file##*/}" <"$file" >/dev/null
	done
}

# cmd_scenario OPTION=VALUE...
cmd_scenario()
{
	local name='' out='' settings=() option file job guest=scenario${WEIR_TEST:+-$WEIR_TEST}

	for option; do
		case $option in
		NAME=*) name=${option#*=} ;;
		OUT=*) out=${option#*=} ;;
		*) [[ " ${OPTIONS[*]} " = *" ${option%%=*} "* ]] || settings+=("$option") ;;
		esac
	done
	[ "$TYPE" = weir ] || die "a scenario needs weir's congestion control, which $TYPE lacks"
	file=$(topology_file "$name")
	out=${out:-results/$(basename "$file" .topo)}

	# Under a "host" test, the lab that runs the test has locked the directory and
	# built everything.
	if [ -n "${WEIR_TEST:-}" ]; then
		find_work_dir
	else
		open_work_dir
	fi
	mkdir -p "$RUNS/$guest.plan"
	cp -- "$file" "$RUNS/$guest.plan/topology"
	settings=("${file#"$TREE"/}" "${settings[@]}")
	job=$(scenario_tool plan "$RUNS/$guest.plan" "${settings[@]}")
	as_user mkdir -p -- "$out"

	if [ -z "${WEIR_TEST:-}" ]; then
		build_module
		build_selftests
	fi
	run_guest "$guest" "${CLOCK:-$(exact_clock)}" 3600 "$job" || die "the scenario did not finish"
	mv "$RUNS/$guest.plan/topology" "$RUNS/$guest"
	scenario_tool report "$RUNS/$guest" "${settings[@]}"
	copy_results "$RUNS/$guest" "$out"
	say "the table, the CSV files and plot.png are in $out"
}
