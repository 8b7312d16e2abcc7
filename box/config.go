//go:build linux

package box

import (
	"cmp"
	"context"

	"box/box/internal/engine"
	"box/devcontainer"
	"box/image"
)

// A Config is what a box would be started with.
type Config struct {
	Project  string   `json:"project"`
	Settings Settings `json:"settings"`
	// Origins lists, by JSON key, where each setting came from.
	Origins map[string][]string `json:"origins"`
	// File is the path of the user's config file, which need not exist.
	File string `json:"file"`
	// ProjectDomains are the hosts allowed for all of the project's boxes.
	ProjectDomains []string `json:"project_domains"`
	// Routes are those of the config file, by name. They hold no secret's value.
	Routes map[string]Route `json:"routes"`

	// Image is empty if it is built from Dockerfile, a path within the project. On bubblewrap it is "host".
	Image      string   `json:"image"`
	Dockerfile string   `json:"dockerfile"`
	Features   []string `json:"features"`
	// Setup holds the file's lifecycle commands. The image and Features may add more.
	Setup []SetupCommand `json:"setup"`

	// Granted is what the repository asks for and gets, and Withheld the rest.
	Granted     []Wish    `json:"granted"`
	Withheld    []Wish    `json:"withheld"`
	Ignored     []Omitted `json:"ignored"`
	Unsupported []Omitted `json:"unsupported"`
}

// A SetupCommand is one lifecycle command, whose steps run side by side.
type SetupCommand struct {
	// Stage is its key in devcontainer.json, and From the file that has it.
	Stage string      `json:"stage"`
	From  string      `json:"from"`
	Steps []SetupStep `json:"steps"`
}

// A SetupStep is one process. It has a Name if its command is written as an object.
type SetupStep struct {
	Name string   `json:"name,omitempty"`
	Args []string `json:"args"`
}

// Omitted is something that a project asks for and box does not do.
type Omitted struct {
	Field  string `json:"field"`
	Reason string `json:"reason"`
}

// Resolve returns the settings that o leads to. It starts nothing, asks and
// remembers nothing, and needs no engine.
func Resolve(ctx context.Context, o Options) (Config, error) {
	h, err := newHost()
	if err != nil {
		return Config{}, err
	}
	h.readOnly, o.Ask = true, nil
	r, err := h.request(ctx, o)
	if err != nil {
		return Config{}, err
	}
	mounts, err := h.userMounts(r.project, r.settings.Mounts)
	if err != nil {
		return Config{}, err
	}
	projects, err := h.loadProjects()
	if err != nil {
		return Config{}, err
	}
	c := Config{
		Project: r.project, Settings: r.settings, Origins: r.origins, File: h.configFile(),
		ProjectDomains: union(projects.Domains[r.project]), Image: cmp.Or(r.settings.Image, image.BaseTag()),
		Features: []string{}, Setup: []SetupCommand{}, Ignored: append([]Omitted{}, r.ignored...), Unsupported: []Omitted{},
		Granted: append([]Wish{}, r.consent.granted...), Withheld: append([]Wish{}, r.consent.withheld()...),
	}
	c.Routes = map[string]Route{}
	for _, route := range r.user.routes {
		c.Routes[route.Name] = route
	}
	if r.dev != nil {
		c.describe(r, r.omissions(mounts))
	}
	if r.settings.Engine == engine.Bubblewrap {
		c.withoutImages(r)
	}
	return c, nil
}

func (c *Config) withoutImages(r *request) {
	c.Image, c.Origins["image"] = image.Host, c.Origins["engine"]
	if notice := r.imagePartsNotice(); notice != "" {
		c.Unsupported = append(c.Unsupported, Omitted{"image", notice})
	}
}

func (c *Config) describe(r *request, unsupported []devcontainer.Omitted) {
	if r.usesOwnImage() {
		c.Origins["image"] = []string{r.dev.File}
		if c.Image = r.dev.Image; r.dev.Build != nil {
			c.Dockerfile = r.dev.Build.Dockerfile
		}
		if r.dev.unbuildable != nil {
			unsupported = append(unsupported, devcontainer.Omitted{Field: "build", Reason: r.dev.unbuildable.Error()})
		}
	}
	for _, f := range r.dev.Features {
		c.Features = append(c.Features, f.Ref)
	}
	runtime, _ := r.dev.Apply("")
	for _, command := range runtime.Commands {
		steps := []SetupStep{}
		for _, step := range command.Steps {
			steps = append(steps, SetupStep(step))
		}
		c.Setup = append(c.Setup, SetupCommand{string(command.Stage), command.From, steps})
	}
	for _, o := range r.dev.Ignored {
		c.Ignored = append(c.Ignored, Omitted(o))
	}
	for _, o := range unsupported {
		c.Unsupported = append(c.Unsupported, Omitted(o))
	}
}
