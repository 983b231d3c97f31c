# shellcheck shell=bash
# from_conda FOLDER PACKAGE... installs from conda-forge into build/FOLDER, unless that has been done.
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
from_conda() {
  local prefix=$PWD/build/$1 verb=create said
  shift
  [[ $(cat "$prefix/asked" 2>/dev/null) != *"[$*]"* ]] || return 0
  : "${conda:?this needs micromamba, mamba or conda on the PATH}"
  [[ ! -d $prefix/conda-meta ]] || verb=install
  echo "Installing $* in $prefix"
  said=$("$conda" $verb --yes --prefix "$prefix" --channel conda-forge --override-channels "$@" 2>&1) || {
    echo "$said" >&2
    return 1
  }
  echo "[$*]" >>"$prefix/asked"
}

python_from_conda() {
  from_conda python 'pytorch-cpu>=2.6' 'triton=3.6' 'cupy-core>=14' 'cuda-bindings>=13' pytest hypothesis ninja setuptools numpy
}
