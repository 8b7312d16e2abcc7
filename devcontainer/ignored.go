package devcontainer

import (
	"fmt"
	"strings"

	"box/devcontainer/jsonc"
)

// Reasons that devcontainer.json and Compose files share.
const (
	noMounts     = "a box sees only its project; show it another path with --mount PATH"
	noPrivileges = "a box gets no extra privileges"
	noPorts      = "only devcontainer.json can ask for a port; use --publish PORT"
	noNetwork    = "a box reaches the network only through its proxy; add a host with --allow HOST"
	noGPU        = "a box has no GPU unless you pass --gpu"
	noConfigs    = "box has no Compose secrets or configs; bind the file under volumes, or set a variable"
	noMemory     = "set the box's memory with --memory"
	noCPUs       = "set the box's processors with --cpus"
	noBuildFlags = "a build gets nothing from the host but the project"
	noCache      = "builds use only the local cache"
	noEntrypoint = "a box starts only the commands that you and the lifecycle fields give it"
)

// NoDocker is the reason for all that would run containers from a box.
const NoDocker = "a box can't run containers, or reach this machine's engine"

const noHostNetwork = "a box has its own localhost; reach a server on this machine with --host-port PORT"

// These reasons, or parts of one, mark a field as [Omitted.Harmless].
const (
	noAttaching    = noPrivileges + "; a debugger can start a program, but may be unable to attach to one"
	noSiblings     = "the box sees the project there, but not the folders beside it"
	noServicePorts = "they are open in the box; only those of forwardPorts or --publish PORT open on this machine"
	hostGateway    = "the name leads to the box's own localhost; open a port of this machine there with --host-port PORT"
	ownLimits      = "a box has limits of its own"
	noClock        = "a service keeps its image's time zone, unless you set TZ"
	optionalGPU    = "it is optional; pass --gpu to have it"
	usesDefault    = "a box gets only the variables that you pass, so this one takes its default"
	noSuchField    = "no such field"
	emptyFile      = "the file is empty, or holds only comments"
)

// hostFields are ignored because they would reach the host or give the box more access.
var hostFields = []Omitted{
	{"initializeCommand", "it would run on the host; read it, and run it yourself if the project needs it"},
	{"privileged", noPrivileges},
	{"build.cacheFrom", noCache},
	{"hostRequirements.memory", noMemory},
	{"hostRequirements.cpus", noCPUs},
}

func (d *decoder) ignoreHostFields(root jsonc.Value) {
	for _, f := range hostFields {
		if !isEmpty(lookup(root, f.Field)) {
			d.ignore(f.Field, f.Reason)
		}
	}
	d.ignoreBuildOptions(lookup(root, "build.options"))
	if lookup(root, "hostRequirements.gpu").Text() == "optional" {
		d.ignore("hostRequirements.gpu", optionalGPU)
	}
}

func needsGPU(root jsonc.Value) bool {
	gpu := lookup(root, "hostRequirements.gpu")
	return !isEmpty(gpu) && gpu.Text() != "optional"
}

// lookup follows a dotted path of keys.
func lookup(v jsonc.Value, field string) jsonc.Value {
	for key := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '.' }) {
		v = v.Get(key)
	}
	return v
}

// knownKeys lists the keys of the objects that box reads, editors' keys included.
var knownKeys = []struct {
	prefix string
	keys   []string
}{
	{"", strings.Fields(`$schema name image build dockerFile context dockerComposeFile service runServices
		features overrideFeatureInstallOrder workspaceFolder workspaceMount containerEnv remoteEnv containerUser
		remoteUser userEnvProbe updateRemoteUserUID initializeCommand onCreateCommand updateContentCommand
		postCreateCommand postStartCommand postAttachCommand waitFor overrideCommand shutdownAction init privileged
		capAdd securityOpt mounts runArgs appPort forwardPorts portsAttributes otherPortsAttributes
		hostRequirements customizations secrets settings extensions devPort`)},
	{"build.", strings.Fields("dockerfile context args target cacheFrom options")},
	{"hostRequirements.", strings.Fields("cpus memory storage gpu")},
	{"customizations.", strings.Fields("box")},
}

// ignoreMisspelt reports the unknown keys that are close to a known one. Other unknown keys may belong
// to another tool, so they are not reported.
func (d *decoder) ignoreMisspelt(root jsonc.Value) {
	for _, object := range knownKeys {
		members, _ := lookup(root, object.prefix).Members()
		for _, m := range members {
			if meant, ok := jsonc.Suggest(m.Key, object.keys); ok && meant != m.Key {
				d.ignore(object.prefix+m.Key, fmt.Sprintf("%s; did you mean %q?", noSuchField, meant))
			}
		}
	}
}
