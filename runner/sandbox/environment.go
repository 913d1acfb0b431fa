package sandbox

import (
	"cmp"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environment takes nothing from Sluice's own, which holds secrets. Of two values for a name, the later wins.
func (sb *Sandbox) environment(extra []string) []string {
	path, variables := sb.system()
	env := map[string]string{
		"PATH": searchPath(filepath.Join(sb.Home(), ".local/bin"), searchPath(path...)), "SHELL": sb.Shell(),
		"LANG": "C.UTF-8", "TERM": "dumb", "GIT_TERMINAL_PROMPT": "0", "npm_config_update_notifier": "false",
	}
	maps.Copy(env, variables)
	maps.Copy(env, sb.spec.Variables)
	for _, folder := range sb.spec.Path {
		env["PATH"] = searchPath(sb.resolve(folder), env["PATH"])
	}

	maps.Copy(env, map[string]string{"HOME": sb.Home(), "PWD": sb.Workspace(), "USER": userName, "LOGNAME": userName})
	if redirects := sb.gitRedirects(); redirects != "" {
		env["GIT_CONFIG_PARAMETERS"] = redirects
	}
	if !sb.runtime.opts.Off {
		useProxy(env)
	}
	for name, service := range sb.spec.URLs {
		env[name] = sb.URL(service)
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return append(list, extra...)
}

// Home is what [Sandbox.Home] will be.
func (rt *Runtime) Home(spec Spec) string { return (&Sandbox{runtime: rt, spec: spec}).Home() }

func searchPath(folders ...string) string { return strings.Join(folders, string(os.PathListSeparator)) }

// resolve makes a folder absolute, so that it means the same wherever a command goes.
func (sb *Sandbox) resolve(folder string) string {
	if below, ok := strings.CutPrefix(folder, "~/"); ok {
		return filepath.Join(sb.Home(), below)
	} else if !filepath.IsAbs(folder) {
		return filepath.Join(sb.Workspace(), folder)
	}
	return folder
}

func useProxy(env map[string]string) {
	const direct = "127.0.0.1,localhost,::1"
	env["NODE_USE_ENV_PROXY"], env["NO_PROXY"], env["no_proxy"] = "1", direct, direct
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env[name] = insideBase
	}
	// The JVM reads none of those, and Maven from 3.9 on must be told to heed the JVM's.
	host, port, _ := net.SplitHostPort(insideAddress)
	java := env["JAVA_TOOL_OPTIONS"]
	for _, scheme := range []string{"http", "https"} {
		java += " -D" + scheme + ".proxyHost=" + host + " -D" + scheme + ".proxyPort=" + port
	}
	env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(java) + " -Daether.connector.http.useSystemProperties=true"
}

// Shell is the path of bash, as commands see it, or of sh where there is no bash.
func (sb *Sandbox) Shell() string { return cmp.Or(sb.find("bash"), sb.find("sh"), "/bin/sh") }

// system returns the PATH and the variables of the image, or else of the host's toolchains.
func (sb *Sandbox) system() (path []string, variables map[string]string) {
	if image := sb.spec.Image; image != nil {
		return image.path, image.Variables
	}
	return sb.runtime.path, sb.runtime.variables
}

// find returns where commands find one of the system's programs, if they do.
func (sb *Sandbox) find(program string) string {
	if sb.spec.Image != nil {
		return sb.spec.Image.find(program)
	}
	return sb.runtime.find(program)
}

// find returns where a command without an image finds a program, if it does.
func (rt *Runtime) find(program string) string {
	for _, folder := range rt.path {
		if found := existing(folder, program); found != nil {
			return found[0]
		}
	}
	return ""
}
