# docs/deployment.md explains the targets (cpu, cuda, intel), the arguments and the two optional build secrets.

# Any Debian or Ubuntu whose python3 is 3.11 or newer.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates libsrt1.5-gnutls python3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 sensor \
    && useradd --uid 10001 --gid sensor --home-dir /data --no-log-init sensor \
    && install -d -o sensor -g sensor -m 700 /data
ENV PATH=/opt/venv/bin:$PATH \
    ACTION_SENSOR_DATA_DIR=/data \
    ACTION_SENSOR_MODELS_DIR=/data/models \
    ACTION_SENSOR_HTTP=0.0.0.0:8556
COPY --chmod=755 deploy/docker/entrypoint deploy/docker/healthcheck /usr/local/bin/
WORKDIR /data
VOLUME /data
EXPOSE 8556 5556 5557
HEALTHCHECK --interval=30s --timeout=10s --start-period=10m CMD ["healthcheck"]
ENTRYPOINT ["tini", "-s", "--", "entrypoint"]
CMD ["run"]

FROM runtime AS build
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv
COPY --chmod=755 deploy/docker/online /usr/local/bin/
COPY pyproject.toml README.md LICENSE /src/
COPY models /src/models
COPY sensor /src/sensor
RUN --mount=type=secret,id=ca --mount=type=secret,id=env \
    /usr/bin/python3 -m venv /opt/venv && mkdir /opt/models && online pip install --no-cache-dir /src \
    && rm -f /opt/venv/lib/*/site-packages/onnxruntime/capi/libonnxruntime_providers_cuda.so
ENV ACTION_SENSOR_MODELS_DIR=/opt/models

# "download", or a copy of the file beside this one. It comes first, so that the next step leaves DETR out.
ARG SMALL_DETECTOR=
RUN --mount=type=secret,id=ca --mount=type=secret,id=env --mount=type=bind,target=/context \
    case "$SMALL_DETECTOR" in \
        "") ;; \
        download) online action-sensor models pull yolox-nano ;; \
        *) action-sensor models pull yolox-nano --from "/context/$SMALL_DETECTOR" ;; \
    esac

ARG BAKE_MODELS=false
# Only the built graphs stay. Compiled models suit one processor, and a fixed date keeps those in /data valid.
RUN --mount=type=secret,id=ca --mount=type=secret,id=env \
    if [ "$BAKE_MODELS" != false ]; then online action-sensor models pull; fi \
    && rm -rf /opt/models/compiled /opt/models/*/.cache /opt/models/*/*.safetensors \
    && find /opt/models -exec touch -d 2020-01-01 {} + && chmod -R a+rX /opt/models

# Puts back the large library that the CPU target does without. On Arm, it replaces the plain ONNX Runtime.
FROM build AS build-cuda
RUN --mount=type=secret,id=ca --mount=type=secret,id=env \
    pip uninstall -y onnxruntime onnxruntime-gpu && online pip install --no-cache-dir "onnxruntime-gpu[cuda,cudnn]"

FROM runtime AS cuda
# Without the first, `--runtime nvidia` gives a container no GPU. `--gpus` replaces it.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
COPY --from=build-cuda /opt /opt
USER 10001:10001

FROM runtime AS intel
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends intel-opencl-icd ocl-icd-libopencl1 \
    && rm -rf /var/lib/apt/lists/*
ENV ACTION_SENSOR_DEVICE=intel-gpu
COPY --from=build /opt /opt
USER 10001:10001

FROM runtime AS cpu
COPY --from=build /opt /opt
USER 10001:10001
