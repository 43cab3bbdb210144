# The Dataflow worker image. Its Python and Beam versions must match the machine that submits the job.
#   GPU or CPU workers:  docker build -t IMAGE .
#   CPU only, smaller:   docker build -t IMAGE --build-arg TORCH_INDEX=URL .   (the URL of PyTorch's CPU wheels)
FROM apache/beam_python3.14_sdk:2.79.0

ARG TORCH_INDEX
# Dataflow mounts the NVIDIA driver here, so the image must not install one. PyPI's torch includes the CUDA runtime.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64

RUN apt-get update && apt-get install -y --no-install-recommends tesseract-ocr && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/pagefoundry
COPY constraints.txt .
# torchvision's compiled operators load only with the torch build of the same index.
RUN pip install --no-cache-dir --no-deps --constraint constraints.txt ${TORCH_INDEX:+--index-url $TORCH_INDEX} torch torchvision
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt '.[gcp,cjk,docling]'
