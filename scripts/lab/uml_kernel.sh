# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Building User-Mode Linux from Debian's newest kernel source, with and without checkers.

UML_SRC=/usr/src/linux-uml

# Not installed: the root has the stable kernel's source, and its users expect only one.
fetch_uml_source()
{
	rm -rf --one-file-system "$ROOT$UML_SRC"
	mkdir -p "$ROOT$UML_SRC"
	cp /etc/resolv.conf "$ROOT/etc/"
	WORK='' in_root env ${http_proxy:+"http_proxy=$http_proxy"} bash -eo pipefail -c "
		cd $UML_SRC
		apt-get update
		apt-get download \$(apt-cache depends linux-source/$SUITE-backports |
				    grep -o 'linux-source-.*')
		dpkg-deb --fsys-tarfile linux-source-*.deb |
			tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
			tar -xJ --strip-components=1
		rm linux-source-*.deb
		echo 'source \"arch/um/lab/Kconfig\"' >>arch/um/Kconfig
		echo 'obj-y += lab/' >>arch/um/Kbuild
		echo 'include \$(srctree)/arch/um/lab/wrap.mk' >>arch/um/Makefile
		echo 'crc32-y += x86/crc32-pclmul.o' >>lib/crc/Makefile
		ln -s ../../arch/um/lab lib/crc/um"
	touch "$ROOT$UML_SRC/unpacked"
}

need_uml_source()
{
	[ -e "$ROOT$UML_SRC/unpacked" ] || step "fetching Debian's newest kernel source" fetch_uml_source
}

# build_uml FLAVOUR CONFIG...: goes on from an earlier build, so a new option costs little.
# All options of the last file must take effect, or a checker could go missing unnoticed.
build_uml()
{
	local objects=$UML_SRC/objects/$1 name make

	make="make ARCH=um O=$objects LOCALVERSION=-$1"
	# The kernel stirs its own version into its random numbers.
	make+=' KBUILD_BUILD_VERSION=1 KBUILD_BUILD_TIMESTAMP=@0'
	make+=' KBUILD_BUILD_USER=weir KBUILD_BUILD_HOST=lab'
	for name in "${UNCHECKED[@]}"; do
		make+=" KASAN_SANITIZE_$name.o=n UBSAN_SANITIZE_$name.o=n"
	done
	rsync -r --checksum --delete "$LAB/uml/" "$ROOT$UML_SRC/arch/um/lab/"
	mkdir -p "$ROOT$objects"
	cat "${@:2}" >"$ROOT$objects/lab.config"
	grep ^CONFIG "${@: -1}" >"$ROOT$objects/needed.config"
	WORK='' in_root sh -ec "
		cd $UML_SRC
		$make KCONFIG_CONFIG=tiny.config tinyconfig
		cat $objects/tiny.config $objects/lab.config >$objects/.config
		$make olddefconfig 2>&1 | grep -v 'warning: override'
		if grep -vxFf $objects/.config $objects/needed.config; then
			echo 'This source does not take the options above.'
			exit 1
		fi
		$make -j$(nproc) linux modules
		rm -rf /lib/modules/*-$1 /boot/uml-*-$1
		$make modules_install
		install $objects/linux /boot/uml-\$($make -s kernelrelease)"
}

# need_uml_kernel uml | uml-debug
need_uml_kernel()
{
	local stamp=$ROOT$UML_SRC/$1.stamp minutes=20 key
	local configs=("$TREE/selftests/config" "$LAB/uml/uml.config")

	if [ "$1" = uml-debug ]; then
		configs+=("$LAB/uml/uml-debug.config")
		minutes=35
	fi
	key=$(digest "${configs[@]}" "$LAB"/uml/{Kbuild,Kconfig,wrap.mk,*.[ch]} "$LAB"/{uml_,}kernel.sh)
	# A build of QEMU's debug kernel takes these modules for its own, and removes them.
	if is_fresh "$stamp" "$key" && compgen -G "$ROOT/lib/modules/*-$1" >/dev/null; then
		return
	fi
	rm -f "$stamp"

	locked uml-source need_uml_source
	step "building the kernel $1 (about $minutes CPU-minutes the first time)" \
		build_uml "$1" "${configs[@]}"
	echo "$key" >"$stamp"
}
