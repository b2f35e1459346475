#!/usr/bin/env bash
# Installs what is missing for the named jobs: scripts/setup.sh build|test|sanitize|packaging|bench|lint...
# System packages come from apt. nvcc and the Python tools go into .tools/, inside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

python=.tools/python/bin/python

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_packages() {
  local installed missing=() package
  if ! command -v dpkg-query >/dev/null; then
    echo "setup: this is not Debian or Ubuntu; assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "setup: installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

python_environment() {
  [[ -x .tools/python/bin/pip ]] && return
  apt_packages python3 python3-venv ca-certificates
  python3 -m venv .tools/python
}

# Each argument is NAME==VERSION.
python_packages() {
  local package
  python_environment
  for package; do
    if ! compgen -G ".tools/python/lib/*/site-packages/${package/==/-}.dist-info" >/dev/null; then
      echo "setup: installing $* into .tools/python" >&2
      "$python" -m pip install --quiet "$@"
      return
    fi
  done
}

cuda_toolkit() {
  command -v nvcc >/dev/null || [[ -x .tools/cuda/bin/nvcc ]] && return
  python_environment
  echo "setup: nvcc is not on PATH; installing NVIDIA's CUDA 13.0 packages from PyPI into .tools/cuda" >&2
  rm -rf .tools/download .tools/cuda
  "$python" -m pip install --quiet --target .tools/download \
    nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88 \
    nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85
  # The packages lack two links that nvcc relies on.
  ln -s lib .tools/download/nvidia/cu13/lib64
  ln -s libcudart.so.13 .tools/download/nvidia/cu13/lib/libcudart.so
  mv .tools/download/nvidia/cu13 .tools/cuda
  rm -rf .tools/download
}

# Only the tests use these, and a toolkit from NVIDIA's installer has them already.
cuda_libraries() {
  [[ -x .tools/cuda/bin/nvcc && ! -e .tools/cuda/lib/libcublas.so ]] || return 0
  echo "setup: installing cuBLAS, cuRAND and NVTX from PyPI into .tools/cuda" >&2
  rm -rf .tools/download
  "$python" -m pip install --quiet --no-deps --target .tools/download nvidia-cublas==13.1.0.3 nvidia-curand==10.4.0.35 \
    nvidia-nvtx==13.0.85
  cp -rlf .tools/download/nvidia/cu13/. .tools/cuda
  rm -rf .tools/download
  ln -sf libcurand.so.10 .tools/cuda/lib/libcurand.so
  ln -sf libcublasLt.so.13 .tools/cuda/lib/libcublasLt.so
  ln -sf libcublas.so.13 .tools/cuda/lib/libcublas.so
}

python_frameworks() {
  python_packages numpy==2.4.6 llvmlite==0.50.0 numba==0.68.1 numba_cuda==0.30.4 cupy_cuda13x==14.3.0 \
    cuda_bindings==13.5.1 cuda_core==1.3.1 cuda_pathfinder==1.10.2 nvidia_cuda_cccl==13.3.5.0.6 \
    nvidia_cuda_nvrtc==13.5.79 nvidia_cuda_runtime==13.5.76 nvidia_nvjitlink==13.5.79 nvidia_nvvm==13.5.79
}

for job; do
  case $job in
    build)
      apt_packages g++ cmake ninja-build ccache pkg-config libfmt-dev libcereal-dev nlohmann-json3-dev \
        libtomlplusplus-dev libzstd-dev liblz4-dev libdw-dev libelf-dev libxxhash-dev libpugixml-dev libedit-dev \
        libopenblas0-pthread
      apt_packages llvm-19-dev clang-19 zlib1g-dev || echo "setup: going on without LLVM 19" >&2
      cuda_toolkit
      ;;
    test)
      apt_packages libgtest-dev libgmock-dev catch2 make fish gdb valgrind
      apt_packages chromium || echo "setup: going on without chromium" >&2
      python_packages pytest==8.4.2 pytest_xdist==3.8.0
      cuda_libraries
      python_frameworks
      ;;
    sanitize)
      apt_packages clang-19 libclang-rt-19-dev llvm-19
      ;;
    packaging)
      apt_packages dpkg-dev file patchelf
      python_packages wheel==0.45.1
      ;;
    bench)
      apt_packages pocl-opencl-icd ocl-icd-opencl-dev
      python_frameworks
      ;;
    lint)
      apt_packages git clang-format-19 clang-22 clang-tidy-22 shellcheck ocl-icd-opencl-dev
      python_packages ruff==0.14.0 mypy==1.18.2
      ;;
    *)
      echo "setup: unknown job '$job'; the jobs are build, test, sanitize, packaging, bench and lint" >&2
      exit 2
      ;;
  esac
done
