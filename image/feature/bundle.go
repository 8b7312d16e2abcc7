package feature

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/devcontainer/jsonc"
)

// SkillsDir is where an image holds its bundles' skills, one folder for each skill.
const SkillsDir = "/usr/local/share/box/skills"

const skillsFolder = "skills"

//go:embed bundles
var builtIn embed.FS

var (
	bundleSyntax = lazyFullMatch(`[A-Za-z0-9][\w.-]*`)
	errNoBundle  = errors.New("there is no bundle")
)

// A Bundle is a named set of tools and agent skills. It is a Feature's folder
// in which every part is optional, and skills/ is installed to SkillsDir.
type Bundle struct {
	Name, Description string
	BuiltIn           bool
}

// Bundles lists the built-in bundles and the user's own in dir, sorted by name. A user's bundle
// replaces a built-in one of the same name.
func Bundles(dir string) []Bundle {
	var all []Bundle
	for _, name := range bundleNames(dir) {
		f, own := locateBundle(dir, name)
		b := Bundle{Name: name, BuiltIn: !own}
		// A broken bundle is still listed. Using it says what is wrong.
		if at, err := f.follow(f.path, definitionFile); err == nil {
			data, _ := f.readFile(at, jsonc.MaxSize)
			def, _ := parseDefinition(data)
			b.Description = def.json.Get("description").Text()
		}
		all = append(all, b)
	}
	return all
}

// CheckBundle returns an error unless name is built in or a folder in dir.
func CheckBundle(dir, name string) error {
	_, err := findBundle(dir, name)
	return err
}

func findBundle(dir, name string) (folder, error) {
	names := bundleNames(dir)
	if slices.Contains(names, name) {
		f, _ := locateBundle(dir, name)
		return f, nil
	}
	fix := "the bundles are: " + strings.Join(names, ", ")
	if near, ok := jsonc.Suggest(name, names); ok {
		fix = "did you mean " + near + "?"
	} else if dir != "" {
		fix += "; your own go in " + filepath.Join(dir, "NAME")
	}
	return folder{}, problem(fix, "%w %q", errNoBundle, name)
}

func bundleNames(dir string) []string {
	var names []string
	shipped, _ := fs.ReadDir(builtIn, "bundles")
	for _, e := range shipped {
		names = append(names, e.Name())
	}
	own, _ := os.ReadDir(dir) // most users have none
	for _, e := range own {
		if _, ok := locateBundle(dir, e.Name()); ok && bundleSyntax().MatchString(e.Name()) {
			names = append(names, e.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// locateBundle returns a bundle's folder, and whether it is the user's own. The folder may be a
// symlink, as dotfile managers make them. Symlinks inside it must not lead out of it, because someone
// else may have written the bundle.
func locateBundle(dir, name string) (f folder, own bool) {
	if info, err := os.Stat(filepath.Join(dir, name)); dir != "" && err == nil && info.IsDir() {
		return folder{os.DirFS(filepath.Join(dir, name)), "the bundle", "."}, true
	}
	return folder{builtIn, "the bundle", "bundles/" + name}, false
}
