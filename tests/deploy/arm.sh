#!/bin/bash
# Puts Debian's arm64 Python, QEMU and the built wheel into a folder, whose `python` then runs under emulation.
# It needs an x86-64 Debian with apt and uv, but not root, and changes nothing outside that folder.
set -euo pipefail
uv=$(realpath "$1") arm=$(realpath -m "$2")

# unpack ARCHITECTURE PACKAGE...: with all that they depend on, into a root of its own
unpack() {
    local root=$arm/$1 state=$arm/apt-$1
    local apt=(apt-get -qq -y -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State=$state"
        -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")
    shift
    [ -e "$root/.unpacked" ] && return
    mkdir -p "$root" "$state"/{lists,archives}/partial
    touch "$state/status"
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends "$@"
    for package in "$state"/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
    touch "$root/.unpacked"
}
unpack amd64 qemu-user-static
unpack arm64 python3 libstdc++6

version=$(readlink "$arm/arm64/usr/bin/python3")
rm -rf "$arm/dist"
"$uv" build -q --system-certs --wheel -o "$arm/dist"
"$uv" pip install -q --system-certs --target "$arm/packages" --only-binary :all: --reinstall-package action-sensor \
    --python-platform aarch64-manylinux_2_36 --python-version "${version#python}" "$arm"/dist/*.whl

# The Cortex-A76 has the instructions of a Raspberry Pi 5, and the dot products of a Jetson Orin.
# Older QEMU shows the host's /proc/cpuinfo, unless the root has one. ONNX Runtime and the sensor both read it.
mkdir -p "$arm/arm64/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf '%s\t: %s\n' processor "$core" Features "fp asimd aes pmull sha1 sha2 crc32 atomics fphp asimdhp asimdrdm asimddp" \
        "CPU implementer" 0x41 "CPU architecture" 8 "CPU variant" 0x4 "CPU part" 0xd0b "CPU revision" 1
    echo
done >"$arm/arm64/proc/cpuinfo"
cat >"$arm/python" <<END
#!/bin/sh
PYTHONPATH="$arm/packages" exec "$arm/amd64/usr/bin/qemu-aarch64-static" -cpu cortex-a76 -L "$arm/arm64" \\
    "$arm/arm64/usr/bin/python3" -P -s "\$@"
END
chmod +x "$arm/python"
