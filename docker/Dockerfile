# From the repository's root:
#   docker build -f docker/Dockerfile --target cpu -t goshawk:cpu .
#   docker build -f docker/Dockerfile --target cuda -t goshawk:cuda .

FROM mambaorg/micromamba:2.0.5 AS source
# The programs find their libraries by this path, so the images have the same.
COPY --chown=$MAMBA_USER:$MAMBA_USER . /opt/goshawk
WORKDIR /opt/goshawk

FROM source AS build-cpu
RUN ./dev build && docker/gather cpu /tmp/runtime

FROM source AS build-cuda
RUN ./dev build --cuda && docker/gather cuda /tmp/runtime

FROM debian:12.9-slim AS runtime
RUN useradd --create-home --uid 1000 goshawk
ENV PATH=/opt/goshawk/build/bin:$PATH
USER 1000
WORKDIR /home/goshawk
CMD ["collect_env"]

FROM runtime AS cuda
# The NVIDIA container toolkit then mounts the host's driver.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /tmp/runtime /opt/goshawk

FROM runtime AS cpu
COPY --from=build-cpu /tmp/runtime /opt/goshawk
