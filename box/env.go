package box

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

// inherited are the only variables of the host's that enter a box unasked.
var inherited = []string{
	"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "NO_COLOR",
	"LANG", "LANGUAGE", "TZ", "LC_ALL", "LC_ADDRESS", "LC_COLLATE", "LC_CTYPE", "LC_IDENTIFICATION", "LC_MEASUREMENT",
	"LC_MESSAGES", "LC_MONETARY", "LC_NAME", "LC_NUMERIC", "LC_PAPER", "LC_TELEPHONE", "LC_TIME",
}

// environment is a list of NAME=VALUE in which each name occurs once.
type environment []string

func (e environment) index(name string) int {
	return slices.IndexFunc(e, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

func (e environment) get(name string) string {
	if i := e.index(name); i >= 0 {
		return e[i][len(name)+1:]
	}
	return ""
}

func (e *environment) set(value string, names ...string) {
	for _, name := range names {
		if i := e.index(name); i >= 0 {
			(*e)[i] = name + "=" + value
		} else {
			*e = append(*e, name+"="+value)
		}
	}
}

func (e *environment) add(pairs ...string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e.set(value, name)
	}
}

// extend adds options to those that the image has set.
func (e *environment) extend(name, options string) {
	e.set(strings.TrimSpace(e.get(name)+" "+options), name)
}

// commandEnv goes to the guest with each command, and never to the engine.
func commandEnv(name string, p *plan, run *running) []string {
	var env environment
	env.add(run.ImageEnv...)
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env.set(value, name)
		}
	}
	home := boxHome(p.project)
	env.set(home, "HOME")
	env.set(home+"/.local/bin:"+cmp.Or(env.get("PATH"), "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"), "PATH")
	env.set(userName(), "USER", "LOGNAME")
	env.set(p.Dir, "PWD")
	env.set(name, "BOX_NAME")
	env.set(etcDir+"/"+gitConfigFile, "GIT_CONFIG_SYSTEM")
	env.set(etcDir+"/"+aptConfigFile, "APT_CONFIG")

	env.set(fmt.Sprint("http://127.0.0.1:", proxyPort), "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
	env.set("localhost,127.0.0.1,::1,0.0.0.0,"+hostname(name), "NO_PROXY", "no_proxy")
	env.set("1", "NODE_USE_ENV_PROXY")
	env.extend("NODE_OPTIONS", "--require="+etcDir+"/"+fetchShimFile)
	env.extend("JAVA_TOOL_OPTIONS", fmt.Sprintf(
		"-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d -Djavax.net.ssl.trustStore=%s",
		proxyPort, etcDir+"/"+javaCAFile))
	env.set(etcDir+"/"+caFile, "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT",
		"NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "CONDA_SSL_VERIFY", "MAMBA_SSL_VERIFY")

	env.add(p.sources.Env...)
	if len(p.sources.Npmrc) > 0 {
		// The weakest of npm's files, so that a project's own .npmrc still wins.
		env.set(etcDir+"/"+npmrcFile, "NPM_CONFIG_GLOBALCONFIG")
	}
	return env
}

// ParseEnv turns each NAME into NAME=VALUE, with the value that it has in this
// process, and checks each NAME=VALUE.
func ParseEnv(entries []string) ([]string, error) {
	var env environment
	for _, entry := range entries {
		name, value, ok := strings.Cut(entry, "=")
		if name == "" || strings.ContainsAny(name, " \t\n") || strings.Contains(entry, "\x00") {
			return nil, problem("write NAME=VALUE, or NAME to pass on its value", "invalid variable name %q", name)
		}
		if !ok {
			if value, ok = os.LookupEnv(name); !ok {
				return nil, problem("export it first, or write "+name+"=VALUE", "the variable %s is not set", name)
			}
		}
		env.set(value, name)
	}
	return env, nil
}
