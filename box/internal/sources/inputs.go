package sources

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Inputs returns the variables, as NAME=VALUE, and the files that [Discover]'s result on the host
// depends on. A cached result is valid while none of them changes.
func Inputs(home, configHome string) (env, files []string) {
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		name = strings.ToUpper(name)
		if slices.ContainsFunc([]string{"GO", "NPM_CONFIG_", "PIP_", "CONDA", "MAMBA", "APT_CONFIG"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			env = append(env, pair)
			if filepath.IsAbs(value) && (strings.Contains(name, "CONFIG") || strings.HasSuffix(name, "RC") || name == "GOENV") {
				files = append(files, value)
			}
		}
	}
	slices.Sort(env)
	slices.Sort(files)

	for _, name := range []string{".npmrc", ".pip/pip.conf", ".condarc", ".mambarc"} {
		files = append(files, filepath.Join(home, name))
	}
	for _, name := range []string{"go/env", "pip/pip.conf", "conda/.condarc"} {
		files = append(files, filepath.Join(configHome, name))
	}
	lists, _ := filepath.Glob("/etc/apt/sources.list.d/*")
	files = append(append(files, lists...), "/etc/apt/sources.list", "/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "/etc/pip.conf", "/etc/conda/.condarc")
	for _, file := range glob(os.DirFS("/"), slices.Concat(apkFiles, dnfConfigs, dnfRepos, dnfOverrides, dnfVariables)) {
		files = append(files, "/"+file)
	}

	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, tool := range []string{"go", "npm", "python3", "micromamba", "conda"} {
			files = append(files, filepath.Join(dir, tool))
		}
	}
	return env, files
}
