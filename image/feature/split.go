package feature

// Split returns l as a series of builds, one for the packages and one for each
// Feature, so that each can have a network of its own. The last one changes
// the owner. The caller sets each one's Base to the image of the one before.
func (l Layers) Split() []Layers {
	next := l
	next.Packages, next.Features, next.Adopt = nil, nil, false
	var builds []Layers
	if len(l.Packages) > 0 {
		builds = append(builds, next)
		builds[0].Packages = l.Packages
	}
	for _, f := range l.Features {
		next.Features = []Feature{f}
		builds = append(builds, next)
		next.BaseMetadata = next.Metadata()
	}
	if l.Adopt {
		if len(builds) == 0 {
			builds = append(builds, next)
		}
		builds[len(builds)-1].Adopt = true
	}
	return builds
}

// HasPlainUsers reports whether the users passed to install scripts are plain names or numbers, which
// can't inject a command.
func (l Layers) HasPlainUsers() bool {
	return userSyntax().MatchString(l.ContainerUser) && userSyntax().MatchString(l.RemoteUser)
}
