# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The roots beside the main one. Each is made when first wanted, and made anew
# when its recipe changes.

# Only the main root lints, fuzzes, plots, builds kernels, and runs MPI and the exporter.
MAIN_ONLY='bc|bison|clang|flex|gcc-aarch64-.*|gcovr|libclang-.*|libelf-dev|libssl-dev|lld|llvm'
MAIN_ONLY+='|linux-source-.*|mypy|python3-matplotlib|python3-scapy|qemu-.*|shellcheck|sparse'
MAIN_ONLY+='|libopenmpi-dev|openmpi-bin|prometheus-node-exporter'

make_root()
{
	local dir=$CACHE/$1 key

	key=$(digest <<<"$*")
	! is_fresh "$dir.stamp" "$key" || return 0

	rm -rf --one-file-system "$dir.stamp" "$dir"
	step "making the root $dir (a few minutes, once)" \
		mmdebstrap --dpkgopt='path-exclude=/usr/share/locale/*' "${@:3}" \
		"$2" "$dir" "deb $MIRROR $2 main"
	echo "$key" >"$dir.stamp"
}

# need_root NAME SUITE MMDEBSTRAP-OPTION...: sets ROOT, which in_root and guests use.
need_root()
{
	locked "$1" make_root "$@"
	ROOT=$CACHE/$1
}

# Debian 12, with the kselftest helpers that its own kernel's source lacks, and a
# scapy that knows RoCE over IPv6.
need_oldstable_root()
{
	local python=/usr/lib/python3/dist-packages

	need_root oldstable bookworm --variant=apt \
		--include="$(packages | tr ' ' '\n' | grep -vxE "$MAIN_ONLY" | xargs)" \
		--customize-hook="mkdir -p \"\$1/weir\" \"\$1$KSRC\"" \
		--customize-hook="sync-in $MAIN_ROOT$KSRC $KSRC" \
		--customize-hook="copy-in $MAIN_ROOT$python/scapy $python"
}
