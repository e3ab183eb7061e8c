# Sourced by the scripts beside it, from the project's root: installs what they need.

# apt_install PACKAGE...: the Debian packages that are missing, saying so.
apt_install() {
    local missing=() package sudo=()
    for package; do dpkg -s "$package" >/dev/null 2>&1 || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Install your system's equivalents of these Debian packages if they are missing: $*" >&2
        return 0
    fi
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}

# python_with NAME PIP_ARGUMENT...: sets $python to a virtual environment under target/ with those packages.
python_with() {
    python=$PWD/target/$1/bin/python
    if ! "$python" -m pip --version >/dev/null 2>&1; then
        python3 -c 'import ensurepip' 2>/dev/null || apt_install python3 python3-venv
        python3 -m venv "target/$1"
    fi
    "$python" -m pip install --quiet --disable-pip-version-check "${@:2}" >&2
}
