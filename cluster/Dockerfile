# docker build --file cluster/Dockerfile --tag REGISTRY/entail:0.1.0 .
# torch's wheel brings its own CUDA libraries, so this one image serves the head and the GPU workers.
FROM python:3.11-slim

# KubeRay's health probes call wget. The cluster launcher's head starts its workers with ssh and rsync.
# On a GPU, Triton builds a small C module the first time that torch uses one of its kernels.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev openssh-client rsync wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/entail
COPY pyproject.toml constraints.txt README.md ./
COPY entail_core entail_core
# boto3 is for the cluster launcher's autoscaler.
RUN pip install --no-cache-dir --constraint constraints.txt . boto3 && rm -r entail_core \
    && python -m spacy download en_core_web_sm && python -m spacy download en_core_web_md
COPY jobs jobs

RUN useradd --create-home --uid 1000 ray
USER 1000
# The cluster launcher reads HOME from the image to place the token, and takes /root if it finds none.
ENV HOME=/home/ray
RUN mkdir /home/ray/.ray
ENV RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
# The default model's encoder and the model that finds contradictions, so that a new node needs no download.
RUN python -c "import entail_core; entail_core.load_model()"
RUN python -c "from entail_core.signals.contradiction import hub_model, shipped_contradiction; \
signal = shipped_contradiction(); print(hub_model(signal.hub_name, signal.revision).folder)"
