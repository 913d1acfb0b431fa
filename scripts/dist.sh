#!/bin/sh
# Builds an archive for each platform, and their checksums.
#
# VERSION    the latest tag, or else the commit
# PLATFORMS  as GOOS/GOARCH, with spaces between
# DIST       the folder for the archives
# BUILD      the environment of `go build`; by default it makes static, reproducible programs
set -eu

cd "$(dirname "$0")/.."
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo unversioned)}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
build=${BUILD-CGO_ENABLED=0 GOFLAGS=-trimpath}
dist=${DIST:-dist}

case $version in
*[!A-Za-z0-9._+-]*)
	echo "The version '$version' can't be part of a file's name: set VERSION to one like v1.2.3." >&2
	exit 1
	;;
esac

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$dist"

for platform in $platforms; do
	os=${platform%/*} arch=${platform#*/}
	name=sluice_${version}_${os}_$arch
	echo "Building $dist/$name.tar.gz"
	# shellcheck disable=SC2086 # it holds several assignments
	env $build GOOS="$os" GOARCH="$arch" go build -ldflags "-s -w -X sluice/app.version=$version" -o "$stage/$name/sluice" .
	for file in *.md LICENSE* app.yml docs examples deploy; do
		[ ! -e "$file" ] || cp -RL "$file" "$stage/$name/"
	done
	tar -czf "$stage/$name.tar.gz" -C "$stage" "$name"
done

(cd "$stage" && { sha256sum -- *.tar.gz 2>/dev/null || shasum -a 256 -- *.tar.gz; }) >"$dist/sluice_${version}_checksums.txt"
mv "$stage"/*.tar.gz "$dist/"
