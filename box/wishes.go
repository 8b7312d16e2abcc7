//go:build linux

package box

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/engine"
	"box/image"
	"box/image/feature"
)

// A Wish is something that a repository asks for and only the user can grant.
type Wish struct {
	// Key is that of a setting, or "image", "local-image", "features" or "feature-hosts".
	Key   string `json:"key"`
	Value string `json:"value"`
}

// String completes the sentence "The project asks to ...".
func (w Wish) String() string {
	switch w.Key {
	case "domains":
		return "reach " + w.Value
	case "network":
		if Network(w.Value) == NetworkOpen {
			return "reach any public host"
		}
		return "reach code hosts and package sources"
	case "write":
		return "write to " + w.Value
	case "gpu":
		return "use the GPU"
	case "data":
		return "read all the private Hugging Face data that your token can, and have the data tools"
	case "bundles":
		return "have your bundle " + w.Value
	case "image":
		return "use the image " + w.Value
	case "local-image":
		return "use the image " + w.Value + ", which is not known to be public and may hold your secrets"
	case "feature-hosts":
		name, _, _ := strings.Cut(w.Value, " ")
		return "let the " + name + " Feature, while it installs, reach hosts that take uploads (" + strings.Join(w.hosts(), ", ") + ")"
	case "features":
		return "download Features from " + w.Value
	}
	return fmt.Sprintf("raise %s to %s", w.Key, w.Value)
}

// uploadWish has a key of its own, so that a yes doesn't also grant those hosts as "domains".
func uploadWish(feature string, hosts []string) Wish {
	return Wish{"feature-hosts", feature + " " + strings.Join(hosts, " ")}
}

// hosts returns what one of an image's Asks would allow.
func (w Wish) hosts() []string {
	if w.Key == "feature-hosts" {
		_, list, _ := strings.Cut(w.Value, " ")
		return strings.Fields(list)
	}
	return []string{w.Value}
}

// A part is one value of a repository's settings, and the wish that it waits on.
type part struct {
	settings Settings
	wider    bool
	wish     Wish
}

// negotiate returns as much of the repository's settings as it may have. They
// lie between the user's weak settings and the strong ones, which win anyway.
func (r *request) negotiate(ctx context.Context, weak, strong Settings) (Settings, error) {
	parts := r.dev.wanted.parts(weak, strong, r.consent.host.ownsBundle)
	var wishes []Wish
	for _, p := range parts {
		if p.wider {
			wishes = append(wishes, p.wish)
		}
	}
	if err := r.consent.settle(ctx, append(wishes, r.dev.downloads(strong.over(weak))...)); err != nil {
		return Settings{}, err
	}
	granted := Settings{Devcontainer: r.dev.File}
	for _, p := range parts {
		if !p.wider || r.consent.grants(p.wish) {
			granted = p.settings.over(granted)
		}
	}
	return granted, nil
}

func (s Settings) parts(weak, strong Settings, private func(bundle string) bool) []part {
	user := strong.over(weak)
	if strong.Network == NetworkLocked && strong.Data == nil && isOn(s.Data) {
		s.Bundles, s.Data = s.bundles(), nil // the Hub is a way out, and the tools are not
	}
	widths := []Network{"", NetworkLocked, NetworkDev, NetworkOpen}
	parts := []part{
		{settings: Settings{Packages: s.Packages, Deny: s.Deny, Protect: s.Protect, Hide: s.Hide}},
		{Settings{ReadOnly: s.ReadOnly}, strong.ReadOnly == nil && s.ReadOnly != nil && !*s.ReadOnly && isOn(weak.ReadOnly), Wish{"write", "."}},
		{Settings{CPUTime: s.CPUTime}, strong.CPUTime == 0 && raises(s.CPUTime, weak.CPUTime), Wish{"cpu_time", s.CPUTime.String()}},
		{Settings{FileSize: s.FileSize}, strong.FileSize == 0 && raises(s.FileSize, weak.FileSize), Wish{"file_size", s.FileSize.String()}},
		{Settings{Upload: s.Upload}, strong.Upload == 0 && raises(s.Upload, weak.Upload), Wish{"upload", s.Upload.String()}},
		{Settings{Network: s.Network}, strong.Network == "" && slices.Index(widths, s.Network) > slices.Index(widths, weak.Network), Wish{"network", string(s.Network)}},
		{Settings{GPU: s.GPU}, strong.GPU == nil && isOn(s.GPU) && !isOn(weak.GPU), Wish{"gpu", "true"}},
		{Settings{Data: s.Data}, strong.Data == nil && isOn(s.Data) && !isOn(weak.Data), Wish{"data", "token"}},
		{Settings{Memory: s.Memory}, strong.Memory == 0 && s.Memory > weak.Memory, Wish{"memory", s.Memory.String()}},
		{Settings{Pids: s.Pids}, strong.Pids == 0 && s.Pids > weak.Pids, Wish{"pids", fmt.Sprint(s.Pids)}},
		{Settings{CPUs: s.CPUs}, strong.CPUs == 0 && raises(s.CPUs, weak.CPUs), Wish{"cpus", fmt.Sprint(s.CPUs)}},
	}
	for _, name := range s.Bundles {
		parts = append(parts, part{Settings{Bundles: []string{name}}, private(name) && !slices.Contains(user.Bundles, name), Wish{"bundles", name}})
	}
	for _, pattern := range s.Write {
		// It may open only what it closed itself, or what the user's config did if they agree.
		if !isOn(strong.ReadOnly) && !strong.Exact && filepath.IsLocal(pattern) {
			parts = append(parts, part{Settings{Write: []string{pattern}}, isOn(weak.ReadOnly), Wish{"write", pattern}})
		}
	}
	if strong.Network == NetworkLocked {
		return parts // whoever types that means their own hosts and no others
	}
	for _, host := range s.Domains {
		parts = append(parts, part{Settings{Domains: []string{host}}, !slices.Contains(user.Domains, host), Wish{"domains", host}})
	}
	return parts
}

// raises is for limits that are off at zero.
func raises[T Size | Duration | float64](wanted, limit T) bool { return limit != 0 && wanted > limit }

// downloads returns the wishes that the image can't be made without, given the user's settings.
func (d *definition) downloads(user Settings) (wishes []Wish) {
	if d == nil || user.Image == image.Host || user.Engine == engine.Bubblewrap {
		return nil
	}
	for _, ref := range d.images {
		if repository := image.Repository(ref); user.Image == "" && !image.WellKnown(image.Registry(repository)) {
			wishes = append(wishes, Wish{"image", repository})
		}
	}
	for _, f := range d.Features {
		wishes = append(wishes, featureWishes(feature.Host(f.Ref))...)
	}
	return wishes
}

func featureWishes(host string) []Wish {
	if host == "" || image.WellKnown(host) {
		return nil
	}
	return []Wish{{"features", host}}
}
