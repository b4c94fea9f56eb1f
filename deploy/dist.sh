#!/usr/bin/env bash
# Fills dist/ with an archive for each OS/ARCH that is named, a .deb for each Linux one, and their checksums.
# Run it through `make dist`, which sets Go's flags and first builds bin/autoagent and bin/NOTICES.txt.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=$(bin/autoagent --version | cut -d ' ' -f 3)
if [[ $version != v* ]]; then
  echo "dist: the version comes from git, so run this in a clone of the repository" >&2
  exit 1
fi
version=${version#v}
deb_version=${version//-/\~} # to dpkg, ~ sorts before a release, as - does to Go
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# put MODE FROM TO copies a file, or stdin for /dev/stdin, and makes the parent directories.
put() { install -D -m "$1" "$2" "$3"; }

# What every platform gets, laid out as under /usr or /usr/local.
common=$work/common
bin/autoagent completion bash | put 644 /dev/stdin "$common/share/bash-completion/completions/autoagent"
bin/autoagent completion zsh | put 644 /dev/stdin "$common/share/zsh/site-functions/_autoagent"
bin/autoagent completion fish | put 644 /dev/stdin "$common/share/fish/vendor_completions.d/autoagent.fish"
put 644 agent.yaml "$common/share/autoagent/agent.yaml"
put 644 agent.schema.json "$common/share/autoagent/agent.schema.json"
git ls-files deploy/prometheus deploy/grafana | grep -v '\.go$' | while read -r file; do
  put 644 "$file" "$common/share/autoagent/${file#deploy/}"
done
git ls-files README.md CHANGELOG.md LICENSE THIRD_PARTY_NOTICES.md docs | while read -r file; do
  put 644 "$file" "$common/share/doc/autoagent/$file"
done
put 644 bin/NOTICES.txt "$common/share/doc/autoagent/NOTICES.txt"

add_service() {
  put 755 deploy/systemd/autoagentctl "$1/bin/autoagentctl"
  put 644 deploy/systemd/autoagentctl.bash "$1/share/bash-completion/completions/autoagentctl"
  put 644 deploy/systemd/autoagent.service "$1/lib/systemd/system/autoagent.service"
  put 644 deploy/systemd/sysusers.conf "$1/lib/sysusers.d/autoagent.conf"
  put 644 deploy/systemd/tmpfiles.conf "$1/lib/tmpfiles.d/autoagent.conf"
}

# make_deb TREE ARCH
make_deb() {
  local root=$work/deb-$2 doc
  mkdir "$root"
  cp -al "$1" "$root/usr"
  mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
  doc=$root/usr/share/doc/autoagent
  { cat LICENSE; printf '\nThe licences of the libraries in the binary are in NOTICES.txt, in this directory.\n'; } | put 644 /dev/stdin "$doc/copyright"
  printf 'autoagent (%s) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' \
    "$deb_version" "$(sed -n 's/^Maintainer: //p' deploy/deb/control)" "$(git log -1 --format=%cD)" |
    gzip -9n | put 644 /dev/stdin "$doc/changelog.gz"
  install -D -m 644 -t "$root/etc/autoagent" agent.{yaml,schema.json}
  put 644 deploy/deb/lintian-overrides "$root/usr/share/lintian/overrides/autoagent"

  sed -e "s/@VERSION@/$deb_version/; s/@ARCH@/$2/; s/@SIZE@/$(du -sk --apparent-size "$root" | cut -f 1)/" deploy/deb/control |
    put 644 /dev/stdin "$root/DEBIAN/control"
  install -m 755 deploy/deb/{postinst,prerm,postrm} "$root/DEBIAN"
  printf '%s\n' /etc/autoagent/agent.{yaml,schema.json} >"$root/DEBIAN/conffiles"
  (cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum >DEBIAN/md5sums)
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "dist/autoagent_${version}_$2.deb"
}

rm -rf dist
mkdir dist
for target; do
  os=${target%/*} arch=${target#*/}
  name=autoagent_${version}_${os}_$arch
  cp -a "$common" "$work/$name"
  if [ "$target" = "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" ]; then
    put 755 bin/autoagent "$work/$name/bin/autoagent"
  else
    GOOS=$os GOARCH=$arch make --no-print-directory build BINARY="$work/$name/bin/autoagent"
  fi
  if [ "$os" = linux ]; then
    add_service "$work/$name"
    make_deb "$work/$name" "$arch"
  fi
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -czf "dist/$name.tar.gz" "$name"
done
cp bin/NOTICES.txt dist
(cd dist && sha256sum -- * >"$work/sums" && mv "$work/sums" SHA256SUMS && cat SHA256SUMS)
