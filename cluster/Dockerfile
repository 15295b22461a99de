# docker build --file cluster/Dockerfile --tag REGISTRY/entail:0.1.0 .
# torch's wheel brings its own CUDA libraries, so this one image serves the head and the GPU workers.
FROM python:3.11-slim

# KubeRay's health probes call wget, and the cluster launcher copies files with rsync.
RUN apt-get update && apt-get install --yes --no-install-recommends wget rsync && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/entail
COPY pyproject.toml constraints.txt README.md ./
COPY entail_core entail_core
RUN pip install --no-cache-dir --constraint constraints.txt . && rm -r entail_core \
    && python -m spacy download en_core_web_sm && python -m spacy download en_core_web_md
COPY jobs jobs

RUN useradd --create-home --uid 1000 ray
USER 1000
ENV RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
# The default model's encoder, so that a new node needs no download.
RUN python -c "import entail_core; entail_core.load_model()"
