package image

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// newRootDir makes a machine of "folder/", "file" and "link -> target" entries.
func newRootDir(t *testing.T, entries ...string) rootDir {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		switch {
		case isLink:
			err = os.Symlink(target, path)
		case strings.HasSuffix(name, "/"):
			err = os.MkdirAll(path, 0o700)
		default:
			err = os.WriteFile(path, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return rootDir(root)
}

func TestHostSystem(t *testing.T) {
	for _, tt := range []struct {
		name                      string
		files                     []string
		path, private, visible    string
		folders, hidden, wantPath string
	}{{
		name:    "merged /usr",
		files:   []string{"bin -> usr/bin", "lib -> usr/lib"},
		path:    "/bin:/bin/:.:bin::/missing",
		folders: "/usr", wantPath: "/bin:/usr/bin",
	}, {
		name:    "split /usr",
		files:   []string{"bin/", "lib64/"},
		folders: "/bin /lib64 /usr", wantPath: "/usr/bin:/bin",
	}, {
		name: "only the listed parts of /etc",
		files: []string{
			"etc/alternatives/", "etc/ssl/certs/", "etc/ssl/private/", "etc/maven/m2.conf", "etc/maven/settings.xml",
			"etc/python3.12/", "etc/passwd", "etc/shadow", "etc/hosts", "etc/gitconfig", "etc/profile", "etc/pip.conf",
			"etc/localtime -> missing", "etc/inputrc -> ../home/me/inputrc", "home/me/inputrc",
		},
		private: "/home/me",
		folders: "/etc/alternatives /etc/maven/m2.conf /etc/python3.12 /etc/ssl/certs /usr", wantPath: "/usr/bin",
	}, {
		name:    "toolchains on PATH",
		files:   []string{"opt/go/bin/", "opt/jdk-21/bin/", "opt/jdk -> jdk-21", "opt/other/bin/", "srv/bin/"},
		path:    "/opt/go/bin:/opt/jdk/bin:/opt:/srv/bin",
		folders: "/opt/go /opt/jdk-21 /usr", wantPath: "/opt/go/bin:/opt/jdk-21/bin:/usr/bin",
	}, {
		name:  "a Nix profile",
		files: []string{"nix/store/x/bin/", "home/me/.nix-profile -> ../../nix/store/x"},
		path:  "/home/me/.nix-profile/bin", private: "/home/me",
		folders: "/nix/store /usr", wantPath: "/nix/store/x/bin:/usr/bin",
	}, {
		name:  "home stays off PATH, but for what is mounted anyway",
		files: []string{"home/me/bin/", "home/me/shop/.venv/bin/", "home/me/shop2/bin/"},
		path:  "/home/me/bin:/home/me/shop/.venv/bin:/home/me/shop2/bin", private: "/home/me", visible: "/home/me/shop",
		folders: "/usr", wantPath: "/home/me/shop/.venv/bin:/usr/bin",
	}, {
		name:  "home under /usr, by a link",
		files: []string{"usr/home/me/bin/", "usr/home/me/state/", "home -> usr/home"},
		path:  "/home/me/bin", private: "/home/me /home/me/state",
		folders: "/usr", hidden: "/usr/home/me", wantPath: "/usr/bin",
	}, {
		name:  "homes under /opt",
		files: []string{"opt/me/bin/", "opt/users/me/bin/", "opt/app/bin/", "opt/app/state/"},
		path:  "/opt/me/bin:/opt/users/me/bin:/opt/app/bin", private: "/opt/me /opt/users/me /opt/app/state",
		folders: "/opt/app /usr", hidden: "/opt/app/state", wantPath: "/opt/app/bin:/usr/bin",
	}, {
		name: "the root for a home", private: "/",
		folders: "/usr", wantPath: "/usr/bin",
	}, {
		name: "secrets",
		files: []string{
			"usr/local/bin/", "usr/local/etc/npmrc", "usr/etc/npmrc", "opt/conda/bin/", "opt/conda/.condarc",
			"etc/ssl/private/", "usr/lib/ssl/private -> ../../../etc/ssl/private",
			"etc/pki/tls/certs/site.key", "etc/ssl/certs -> ../pki/tls/certs",
		},
		path:     "/opt/conda/bin",
		folders:  "/etc/pki/tls/certs /etc/ssl/certs /opt/conda /usr",
		hidden:   "/etc/pki/tls/certs/site.key /etc/ssl/certs/site.key /opt/conda/.condarc /usr/etc/npmrc /usr/local/etc",
		wantPath: "/opt/conda/bin:/usr/local/bin:/usr/bin",
	}} {
		t.Run(tt.name, func(t *testing.T) {
			got := newRootDir(t, append(tt.files, "usr/bin/")...).system(tt.path, strings.Fields(tt.private), strings.Fields(tt.visible))
			if want := strings.Fields(tt.folders); !slices.Equal(got.Folders, want) {
				t.Errorf("Folders = %q, want %q", got.Folders, want)
			}
			if want := strings.Fields(tt.hidden); !slices.Equal(got.Hidden, want) {
				t.Errorf("Hidden = %q, want %q", got.Hidden, want)
			}
			if want := "PATH=" + tt.wantPath; !slices.Contains(got.Env, want) {
				t.Errorf("Env = %q, want %q in it", got.Env, want)
			}
		})
	}
}
