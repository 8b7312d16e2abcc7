package devcontainer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"box/devcontainer/jsonc"
)

// Reasons that devcontainer.json and Compose files share.
const (
	noMounts     = "a box sees only its project; show it another path with --mount PATH"
	noPrivileges = "a box gets no extra privileges"
	noPorts      = "a project can't open ports on the host; use --publish PORT"
	noNetwork    = "a box reaches the network only through its proxy; add a host with --allow HOST"
	noGPU        = "a box has no GPU unless you pass --gpu"
	noMemory     = "set the box's memory with --memory"
	noCPUs       = "set the box's processors with --cpus"
	noBuildFlags = "a build gets nothing from the host but the project"
	noCache      = "builds use only the local cache"
	noEntrypoint = "a box starts only the commands that you and the lifecycle fields give it"
)

// hostFields are ignored because they would reach the host or give the box more access.
var hostFields = []Omitted{
	{"initializeCommand", "it would run on the host; read it, and run it yourself if the project needs it"},
	{"mounts", noMounts},
	{"privileged", noPrivileges},
	{"capAdd", noPrivileges},
	{"securityOpt", noPrivileges},
	{"build.options", noBuildFlags},
	{"build.cacheFrom", noCache},
	{"hostRequirements.gpu", noGPU},
	{"hostRequirements.memory", noMemory},
	{"hostRequirements.cpus", noCPUs},
}

func (d *decoder) ignoreHostFields(root jsonc.Value) {
	for _, f := range hostFields {
		if !isEmpty(lookup(root, f.Field)) {
			d.ignore(f.Field, f.Reason)
		}
	}
	for _, field := range []string{"appPort", "forwardPorts"} {
		if ports := root.Get(field); !isEmpty(ports) {
			d.ignore(field, portsReason(list(ports)))
		}
	}
	if args := root.Get("runArgs"); !isEmpty(args) {
		d.ignore("runArgs", runArgsReason(list(args)))
	}
}

// portsReason suggests a --publish flag with the container's side of each port. It copies only numbers
// from the file, and leaves out other services' ports, such as "db:5432".
func portsReason(ports []jsonc.Value) string {
	var numbers []string
	for _, port := range ports {
		parts := strings.Split(strings.TrimSuffix(port.Text(), "/tcp"), ":")
		number, err := strconv.ParseUint(parts[len(parts)-1], 10, 16)
		own := len(parts) != 2 || parts[0] == "localhost" || strings.Trim(parts[0], "0123456789.") == ""
		if text := fmt.Sprint(number); err == nil && number > 0 && own && len(numbers) < 10 && !slices.Contains(numbers, text) {
			numbers = append(numbers, text)
		}
	}
	if len(numbers) == 0 {
		return noPorts
	}
	return strings.TrimSuffix(noPorts, "PORT") + strings.Join(numbers, ",")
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
				d.ignore(object.prefix+m.Key, fmt.Sprintf("no such field; did you mean %q?", meant))
			}
		}
	}
}
