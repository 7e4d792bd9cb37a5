#!/usr/bin/env bash
# Builds the CPU image with its models and runs check_image.py on it, with no Docker engine and no image registry.
# Needs root, mmdebstrap, buildah and iproute2, and about 15 GB under TMPDIR, which it frees again.
# SMALL_DETECTOR may name a copy of yolox_nano.onnx, which is then baked in place of DETR.
set -euo pipefail
cd "$(dirname "$0")/../.."
pytest=$1

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
export CONTAINERS_STORAGE_CONF=$work/storage.conf BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker
printf '[storage]\ndriver = "vfs"\ngraphroot = "%s/images"\nrunroot = "%s/run"\n' "$work" "$work" >"$work/storage.conf"

mkdir "$work/context"
git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -xC "$work/context"
[ -z "${SMALL_DETECTOR:-}" ] || cp "$SMALL_DETECTOR" "$work/context/yolox_nano.onnx"

# The base is trimmed as Debian's slim images are.
mmdebstrap --quiet --variant=minbase --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-include=/usr/share/doc/*/copyright' bookworm "$work/base.tar"
base=$(buildah from scratch)
buildah add --quiet "$base" "$work/base.tar" /
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
buildah commit --quiet --rm "$base" localhost/base

# The build reaches packages and models the way this machine does.
for name in ${!HF_HUB_@} HF_ENDPOINT PIP_INDEX_URL PIP_DEFAULT_TIMEOUT; do
  [ -z "${!name:-}" ] || echo "$name=${!name@Q}"
done | install -m 600 /dev/stdin "$work/env"
buildah build --target cpu --tag localhost/action-sensor --build-arg BASE=localhost/base --build-arg BAKE_MODELS=true \
  --build-arg "SMALL_DETECTOR=${SMALL_DETECTOR:+yolox_nano.onnx}" --secret "id=env,src=$work/env" \
  --secret "id=ca,src=${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$work/context"

# With a network of its own that has only loopback, it is a box with no internet. A chroot shares /dev.
unshare --net --mount sh -c 'ip link set lo up && mount -t tmpfs -o size=64m shm /dev/shm &&
  exec "$0" -s tests/deploy/check_image.py' "$pytest"
