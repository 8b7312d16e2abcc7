package devcontainer

import (
	"slices"
	"strings"

	"box/devcontainer/jsonc"
)

// privileges are the capabilities and security options that a file asks for. Each is named by its field.
type privileges struct{ capabilities, options []Option }

func readPrivileges(root jsonc.Value) (p privileges) {
	for _, v := range list(root.Get("capAdd")) {
		p.capabilities = append(p.capabilities, Option{"capAdd", v.Text()})
	}
	for _, v := range list(root.Get("securityOpt")) {
		p.options = append(p.options, Option{"securityOpt", v.Text()})
	}
	return p
}

// ignorePrivileges reports them all, but for the options that every box has. It sets apart
// the pair that templates add for debuggers, without which a project still builds and runs.
func (d *decoder) ignorePrivileges(p privileges) {
	isPtrace := func(o Option) bool { return strings.TrimPrefix(strings.ToUpper(o.Value), "CAP_") == "SYS_PTRACE" }
	for _, o := range p.capabilities {
		if isPtrace(o) {
			d.ignore(o.Name, noAttaching)
		} else {
			d.ignore(o.Name, noPrivileges)
		}
	}
	for _, o := range p.options {
		switch option := strings.Replace(o.Value, ":", "=", 1); {
		case option == "label=disable" || strings.HasPrefix(option, "no-new-privileges"):
		case strings.HasSuffix(option, "=unconfined") && slices.ContainsFunc(p.capabilities, isPtrace):
			d.ignore(o.Name, noAttaching)
		default:
			d.ignore(o.Name, noPrivileges)
		}
	}
}
