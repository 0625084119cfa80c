# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Makes a chroot pass for a running machine, and keeps track of its files.

PATH=$KIT/bin:/usr/lib/ccache:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin
export DEBIAN_FRONTEND=noninteractive

# Prints the installed kernels, oldest first.
kernels()
{
	printf '%s\n' /boot/vmlinuz-* | cut -d - -f 2- | sort -V
}

set_up_chroot()
{
	mkdir "$KIT/bin"
	cat >"$KIT/bin/uname" <<-EOF
	#!/bin/sh
	[ "\$*" = -r ] && echo $(kernels) || exec /usr/bin/uname "\$@"
	EOF
	printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
	chmod +x "$KIT/bin/uname" /usr/sbin/policy-rc.d

	cat >/etc/apt/apt.conf.d/lab <<-EOF
	APT::Get::Assume-Yes "true";
	APT::Install-Recommends "false";
	DPkg::Path "$PATH";
	DPkg::Options:: "--force-unsafe-io";
	EOF
	cat >/etc/sudoers.d/lab <<-EOF
	Defaults secure_path="$PATH", env_keep+="DEBIAN_FRONTEND http_proxy", !fqdn, !use_pty
	EOF
	printf '%s\n' cache_dir=/mnt depend_mode=true max_size=500M >/etc/ccache.conf
	printf '[Match]\nMACAddress=02:00:00:00:00:01\n[Link]\nName=lan0\n' \
		>/etc/systemd/network/10-lan.link
}

# Lists the machine's files, except the clone, DKMS's key, and what apt, dpkg and sudo
# keep for themselves.
list_files()
{
	local path prune=()

	for path in /dev /mnt /proc /root /run /srv/kit /tmp /weir /var/cache /var/log \
		/var/lib/apt '/var/lib/dkms/mok.*' '/var/lib/dpkg/*-old'; do
		prune+=(-path "$path" -prune -o)
	done
	find / "${prune[@]}" -print | sort
}

note_files()
{
	list_files >"$KIT/files"
}

# noting_changes COMMAND...: runs the command, and updates the list of expected files with
# what it adds and removes. Modules that DKMS builds meanwhile are not added to the list.
noting_changes()
{
	list_files >"$TMP/before"
	"$@"
	list_files >"$TMP/after"
	{
		comm -12 "$KIT/files" "$TMP/after"
		comm -13 "$TMP/before" "$TMP/after" | grep -vE 'weir|swdcb|/updates(/|$)'
	} | sort -o "$KIT/files"
}

files_are_as_noted()
{
	list_files | diff "$KIT/files" -
}
