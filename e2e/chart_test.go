//go:build slow

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/config"
	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
)

const (
	helmUpgrade = "helm upgrade sluice deploy/chart --values values.yml "
	ofRole      = "pods -l app.kubernetes.io/component="
)

func TestTheChartInstallsAsThePageSays(t *testing.T) {
	w, redis := rig.Start(t, rig.Options{NoApp: true, Cues: true}), queuetest.StartManaged(t)
	setup := config.Server{DataDir: t.TempDir()}
	expect.NoError(t, setup.Store(config.Setup{PrivateKey: string(w.GitHub.PrivateKey), WebhookSecret: w.GitHub.WebhookSecret, ClientSecret: w.GitHub.ClientSecret}))
	k, blocks := startKubernetes(t), manual.Take(t, "docs/kubernetes.md#install", 2)
	k.write("values.yml", blocks[0])
	k.run(blocks[1], "DATA="+setup.DataDir, "REDIS_URL="+redis.URL)
	k.await("kubectl get pods -o name | wc -l", "4")

	expect.Has(t, "the settings", k.get("configmap sluice").Get(`data.server\.yml`).Str, "appId: 1234567\n")
	expect.Equal(t, "the Ingress's host", k.get("ingress sluice").Get("spec.tls.0.hosts.0").Str, "sluice.example.com")
	expect.Equal(t, "the Service's pods", k.rolesOf(k.get("service sluice").Get("spec.selector")), "web web")
	expect.Equal(t, "the policy's pods", k.rolesOf(k.get("networkpolicy sluice").Get("spec.podSelector.matchLabels")), "web web worker worker")
	expect.Has(t, "the policy with role=pod", k.openAddresses(), "169.254.170.23/32")
	k.checkPodSecurity()
	k.checkBudgets()
	k.checkRefusedValues()

	// The page's addresses and its role must never be asked, so the pods that run get this machine's stand-ins.
	k.write("local.yml", "settings: "+string(expect.Must[[]byte](t)(os.ReadFile(filepath.Join(w.Dir, "server.yml")))))
	before := k.get("deployment sluice-worker").Get("spec.template").Raw
	k.run(helmUpgrade + fmt.Sprintf("--values local.yml --set ingress.enabled=false,settings.publicUrl=http://%s,settings.appId=%d,settings.githubUrl=%s,settings.blobUrl=file://%s",
		w.Address, w.GitHub.AppID, w.GitHub.URL, t.TempDir()))
	expect.Equal(t, "whether new settings replace the pods", k.get("deployment sluice-worker").Get("spec.template").Raw != before, true)
	expect.Equal(t, "the policy with no role", k.openAddresses(), `["0.0.0.0/0","2000::/3"]`)

	w.Env = nil
	k.startPod(w, "web")
	first := k.startPod(w, "worker")
	issue := w.SubmitGated("echo 1 >> log; " + rig.OnCue("drained"))
	w.Cues.Await("drained")
	first.Stop()
	expect.Equal(t, "the drained worker's exit status", first.Wait(), 0)
	k.startPod(w, "worker")
	w.Cues.Give("drained")
	pull, _ := w.AtGate(issue, 0)
	w.Command(pull, "/accept")
	w.Delivered(issue)

	expect.Has(t, "a pod with no Redis", exits(t, 1, append(k.podEnv("web", rig.FreeAddress(t), rig.FreeAddress(t)), "REDIS_URL="), "serve"), "no-secret-has-REDIS_URL")
}

// rolesOf lists the roles of the pods that a selector picks.
func (k *kubernetes) rolesOf(selector gjson.Result) string {
	var labels []string
	for name, value := range selector.Map() {
		labels = append(labels, name+"="+value.Str)
	}
	return k.run(`kubectl get pods -o 'jsonpath={.items[*].metadata.labels.app\.kubernetes\.io/component}' -l ` + strings.Join(labels, ","))
}

func (k *kubernetes) openAddresses() string {
	return k.get("networkpolicy sluice").Get("spec.egress.#.to.#.ipBlock.cidr|@flatten").Raw
}

func (k *kubernetes) checkPodSecurity() {
	k.run(`for level in baseline restricted; do
		kubectl create namespace $level
		kubectl label namespace $level pod-security.kubernetes.io/enforce=$level
		kubectl -n $level create serviceaccount sluice
	done`)
	for _, role := range []string{"web", "worker"} {
		pod := rig.Object{"apiVersion": "v1", "kind": "Pod", "metadata": rig.Object{"name": role}, "spec": k.get("deployment sluice-" + role).Get("spec.template.spec").Value()}
		k.write(role+".json", string(expect.Must[[]byte](k.t)(json.Marshal(pod))))
	}
	k.run("kubectl -n restricted create -f web.json")
	expect.Has(k.t, "baseline's refusal", k.refusal("kubectl -n baseline create -f worker.json"), "violates PodSecurity", "seccompProfile", "AppArmor", "procMount")

	// Without the sandbox's three options, nothing is left that the strictest level refuses.
	k.run(`sed s/Unconfined/RuntimeDefault/g\;s/Unmasked/Default/ worker.json | kubectl -n restricted create -f -`)
}

func (k *kubernetes) checkBudgets() {
	k.run(`for pod in $(kubectl get pods -o name); do
		kubectl patch $pod --subresource=status -p '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
	done`)
	k.await("kubectl get poddisruptionbudgets -o 'jsonpath={.items[*].status.currentHealthy}'", "2 2")
	evict := func(pod gjson.Result) string {
		return fmt.Sprintf(`echo '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}' |
			kubectl create --raw /api/v1/namespaces/sluice/pods/%[1]s/eviction -f -`, pod.Str)
	}
	for _, role := range []string{"web", "worker"} {
		pods := k.get(ofRole + role).Get("items.#.metadata.name").Array()
		k.run(evict(pods[0]))
		expect.Has(k.t, "the second eviction of "+role, k.refusal(evict(pods[1])), "disruption budget")
	}
}

func (k *kubernetes) checkRefusedValues() {
	for value, named := range map[string]string{"image=": "image", "settings.blobUrl=null": "blobUrl", "worker.replica=3": "replica", "settings.publicUrl=example.com": "publicUrl"} {
		expect.Has(k.t, "the refusal of "+value, k.refusal(helmUpgrade+"--set "+value), "schema", named)
	}
}

// podEnv returns the variables of a role's pods as a kubelet would, but with folders and addresses of this machine.
func (k *kubernetes) podEnv(role, listen, metrics string) (env []string) {
	pod := k.get("deployment sluice-" + role).Get("spec.template.spec")
	container := pod.Get("containers.0")
	for _, secret := range container.Get("envFrom.#.secretRef.name").Array() {
		for name, value := range k.get("secret " + secret.Str).Get("data").Map() {
			env = append(env, name+"="+string(expect.Must[[]byte](k.t)(base64.StdEncoding.DecodeString(value.Str))))
		}
	}
	var local []string
	for _, mount := range container.Get("volumeMounts").Array() {
		dir := k.t.TempDir()
		local = append(local, mount.Get("mountPath").Str, dir)
		if name := pod.Get(fmt.Sprintf("volumes.#(name==%s).configMap.name", mount.Get("name").Raw)); name.Exists() {
			for file, text := range k.get("configmap " + name.Str).Get("data").Map() {
				expect.NoError(k.t, os.WriteFile(filepath.Join(dir, file), []byte(text.Str), 0o600))
			}
		}
	}
	for _, port := range container.Get("ports").Array() {
		local = append(local, ":"+port.Get("containerPort").Raw, map[string]string{"http": listen, "metrics": metrics}[port.Get("name").Str])
	}
	for _, variable := range container.Get("env").Array() {
		env = append(env, variable.Get("name").Str+"="+strings.NewReplacer(local...).Replace(variable.Get("value").Str))
	}
	return env
}

// startPod runs Sluice as a pod of that role would, and tries its probes.
func (k *kubernetes) startPod(w *rig.World, role string) *rig.Process {
	addresses := map[string]string{"http": w.Address, "metrics": rig.FreeAddress(k.t)}
	env := k.podEnv(role, addresses["http"], addresses["metrics"])
	if !slices.Contains(env, "SLUICE_METRICS_LISTEN="+addresses["metrics"]) {
		k.t.Fatal("Sluice does not listen on the port that the pod calls metrics")
	}
	process, container := w.Serve(env...), k.get("deployment sluice-"+role).Get("spec.template.spec.containers.0")
	for _, name := range []string{"startupProbe", "livenessProbe", "readinessProbe"} {
		probe := container.Get(name + ".httpGet")
		status, _ := rig.FetchPage(k.t, "http://"+addresses[probe.Get("port").Str]+probe.Get("path").Str)
		expect.Equal(k.t, role+"'s "+name, status, http.StatusOK)
	}
	return process
}
