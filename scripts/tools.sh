#!/bin/sh
# Installs what this machine lacks, and says so first. Everything but the
# system programs goes into the ignored folder .tools.
#
# Usage: scripts/tools.sh demo|lint|test|slow|more-agents|bench
set -eu

lint_version=2.12.2
seaweedfs_version=4.09 # 4.18 holds up every write for its first 15 s
valkey_version=9.1.0
kubernetes_packages="kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 kubernetes-helm=4.2.0"
node_version=24.16.0
oldest_node=22 # the Claude adapter refuses anything older
github_packages="@octokit/openapi@24.0.0 @octokit/openapi-webhooks@12.1.0 @octokit/graphql-schema@16.0.0 @octokit/webhooks-examples@7.6.1"
agent_packages="@agentclientprotocol/claude-agent-acp@0.117.1 @agentclientprotocol/codex-acp@2.14.1 @openai/codex@0.177.4"
commitlint_packages="@commitlint/cli@21.3.0 @commitlint/config-conventional@21.4.0"
bench_packages="probot@14.3.2 bullmq@6.9.0 ioredis@6.2.0"
more_agent_packages="@google/gemini-cli@0.72.0 opencode-ai@1.19.5"
copilot_packages="@github/copilot@1.0.102"
postgres_packages="postgresql=18.6 python=3.13 pytest=9.1.1 pg8000=1.31.5"
maven_packages="maven=3.9.16 openjdk=21"

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$tools/bin:$PATH

has() { command -v "$1" >/dev/null; }

fail() {
	echo "$*" >&2
	exit 1
}

# package_of PROGRAM prints the system package that holds it.
package_of() {
	case $(uname):$1 in
	Darwin:bwrap) ;; # Linux only
	Darwin:redis-server) echo redis ;;
	Darwin:npm) echo node ;;
	*:bwrap) echo bubblewrap ;;
	*:mvn) echo maven ;;
	*:ps) echo procps ;;
	*:rg) echo ripgrep ;;
	*) echo "$1" ;;
	esac
}

# system PROGRAM... installs those that are not on PATH.
system() {
	missing=
	for program; do
		has "$program" || missing="$missing $(package_of "$program")"
	done
	set -- $missing
	[ $# -gt 0 ] || return 0

	if has apt-get; then
		sudo=
		[ "$(id -u)" = 0 ] || sudo=sudo
		echo "Installing with ${sudo:+sudo }apt-get: $*"
		$sudo apt-get update -qq
		$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
	elif has brew; then
		echo "Installing with brew: $*"
		brew install "$@"
	else
		fail "Neither apt-get nor brew is here. Install these with your package manager, then try again: $*"
	fi
}

# once NAME PINS INSTALLER fills .tools/NAME, unless it holds these pins already.
# The stamp is written last, so an interrupted install is done again.
once() {
	dir=$tools/$1
	[ "$(cat "$dir/.pins" 2>/dev/null)" != "$2" ] || return 0
	echo "Installing into .tools/$1: $2"
	rm -rf "$dir"
	mkdir -p "$tools/bin"
	"$3" "$dir" $2
	echo "$2" >"$dir/.pins"
}

from_conda() {
	prefix=$1
	shift
	micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
}

from_npm() {
	prefix=$1
	shift
	mkdir -p "$prefix"
	npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel=error "$@"
}

# platform prints this machine as npm's native packages name it, such as linux-x64.
platform() { node -p 'process.platform + "-" + process.arch'; }

install_lint() {
	if has micromamba; then
		from_conda "$1" "golangci-lint=$lint_version"
	else
		GOBIN=$1/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint_version"
	fi
	ln -sf ../lint/bin/golangci-lint "$tools/bin/golangci-lint"
}

install_node() {
	rm -f "$tools/bin/node"
	if [ "$(node -p 'parseInt(process.versions.node)')" -ge $oldest_node ]; then
		mkdir -p "$1"
		node=$(node -p process.execPath)
	elif has micromamba; then
		from_conda "$1" "nodejs=$node_version"
		node=../node/bin/node
	else
		package=node-$(platform | sed s/darwin-arm64/bin-darwin-arm64/)
		from_npm "$1" "$package@$node_version"
		node=../node/node_modules/$package/bin/node
	fi
	ln -s "$node" "$tools/bin/node"
}

install_seaweedfs() {
	from_conda "$1" "seaweedfs=$seaweedfs_version"
	ln -sf ../seaweedfs/bin/weed "$tools/bin/weed"
}

# Only the tests of S3 need this server, so its absence does not stop the others.
s3_server() {
	if has micromamba; then
		once seaweedfs "seaweedfs@$seaweedfs_version" install_seaweedfs
	elif ! has weed; then
		echo "The tests of S3 will fail without SeaweedFS. Install micromamba and run make tools again," \
			"or put the program weed, from SeaweedFS $seaweedfs_version, on the PATH (brew install seaweedfs)." >&2
	fi
}

install_more_agents() {
	from_npm "$@"
	# OpenCode's install script, which is not run, would only make this link.
	ln -sf "../opencode-$(platform)/bin/opencode" "$1/node_modules/.bin/opencode"
}

case ${1-} in
demo)
	system git git-lfs redis-server bwrap
	;;
lint)
	once lint "golangci-lint@$lint_version" install_lint
	;;
test)
	system git git-lfs redis-server bwrap chromium npm curl jq ps
	once github "$github_packages" from_npm
	once node "node@$node_version" install_node
	once agents "$agent_packages" from_npm
	once commitlint "$commitlint_packages" from_npm
	s3_server
	;;
slow)
	has micromamba || fail "The slow tests take their servers from conda-forge. Install micromamba, then try again."
	once valkey "valkey-server=$valkey_version" from_conda
	once kubernetes "$kubernetes_packages" from_conda
	system mvn
	once postgres "$postgres_packages" from_conda
	once maven "$maven_packages" from_conda
	has rustup || echo "The tests of Rust will fail without rustup and a default toolchain." >&2
	;;
more-agents)
	system rg
	once more-agents "$more_agent_packages" install_more_agents
	once copilot "$copilot_packages" from_npm
	;;
bench)
	system git redis-server bwrap npm wrk
	once github "$github_packages" from_npm
	once node "node@$node_version" install_node
	once probot "$bench_packages" from_npm
	;;
*)
	fail "Usage: $0 demo|lint|test|slow|more-agents|bench"
	;;
esac
