//go:build linux

package agent

import "context"

// A row describes one agent. The exported fields are the config keys of a user-defined agent. In
// arguments, variables and files, ${NAME} expands to the box's environment variable.
type row struct {
	// Command is the program and the arguments that it always gets.
	Command []string `json:"command"`
	// TaskArgs make the agent read a task from stdin and work without asking questions.
	TaskArgs []string `json:"task_args"`
	// ModelFlag comes before the model's name.
	ModelFlag string `json:"model_flag"`
	// LockedArgs turn off the agent's web tools when the network is locked.
	LockedArgs []string `json:"locked_args"`
	// IsolateArgs keep the repository's hooks and settings from applying.
	IsolateArgs []string `json:"isolate_args"`
	// RepoArgs replace IsolateArgs when the repository's settings should apply.
	RepoArgs []string `json:"repo_args"`

	Env []string `json:"env"`
	// Files are written to the box's home before each run.
	Files map[string]string `json:"files"`
	// Routes are names from the user's config file.
	Routes []string `json:"routes"`
	// Bundle adds the program to the image, if the host's copy is missing or can't run there.
	Bundle string `json:"bundle"`
	// Output is a key of parsers.
	Output string `json:"output"`

	name string
	// npm is the npm package that installs the agent.
	npm string
	// check is a shell script that succeeds if the program, "$@", can run in the box.
	check string
	// native holds globs, relative to the npm package, for the executable that npm's launcher
	// starts.
	native []string
	// helpers is a glob for the programs that must be beside the native executable.
	helpers string
	// answers are merged into JSON files that the agent maintains in its home, to skip its
	// first-run questions.
	answers map[string]string
	// adapt, if set, adjusts the session to the agent's version. version is what check printed.
	adapt func(ctx context.Context, s *Session, version string) error
	// repoFile is a settings file in the current folder that no flag can make the agent ignore.
	repoFile string
	// prepare, if set, does the setup that depends on the project, and may return more arguments.
	prepare func(context.Context, *Session) ([]string, error)
	// logins are tried in order.
	logins []login
	// otherLogin, if set, returns an error if the host has a login that box can't use.
	otherLogin func() error
}

// builtIn lists the agents that box knows. Each sets the variable for its settings folder, so that
// an image or a devcontainer file can't point that into the repository.
var builtIn = []row{{
	name: "claude", npm: "@anthropic-ai/claude-code", Bundle: "claude", Output: "claude",
	check: `command -v bash >/dev/null || { echo "the image has no bash"; exit 1; }; "$@" --version`,
	// npm 12 runs no install script, so its launcher is a stub that only prints an error.
	native: []string{"node_modules/@anthropic-ai/claude-code-linux-*/claude", "../claude-code-linux-*/claude"},

	// --settings takes precedence over the repository's settings files.
	Command:     []string{"claude", "--dangerously-skip-permissions", "--settings", "${HOME}/.claude/box.json"},
	TaskArgs:    []string{"--print", "--output-format", "stream-json", "--verbose"},
	ModelFlag:   "--model",
	LockedArgs:  []string{"--disallowed-tools=WebSearch,WebFetch"},
	IsolateArgs: []string{"--setting-sources", "user", "--strict-mcp-config"},
	Env: []string{
		"CLAUDE_CONFIG_DIR=${HOME}/.claude", "IS_SANDBOX=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
	},
	Files: map[string]string{
		// WebFetch's preflight goes to api.anthropic.com whatever the base URL, and the box can't reach that host.
		".claude/box.json": `{"skipDangerousModePermissionPrompt": true, "skipWebFetchPreflight": true, "env": {"ANTHROPIC_BASE_URL": "${ANTHROPIC_BASE_URL}"}}`,
	},
	answers: map[string]string{
		".claude/.claude.json": `{"hasCompletedOnboarding": true, "projects": {"${PWD}": {"hasTrustDialogAccepted": true}},
			"customApiKeyResponses": {"approved": ["${ANTHROPIC_API_KEY: -20}"]}}`,
	},
	logins:  claudeLogins,
	prepare: prepareClaude,
}, {
	name: "codex", npm: "@openai/codex", Bundle: "codex", Output: "codex",
	check:   `"$@" --version`,
	native:  []string{"node_modules/@openai/codex-linux-*/vendor/*/bin/codex", "../codex-linux-*/vendor/*/bin/codex", "vendor/*-linux-*/*/codex"},
	helpers: "codex-*",

	Command:    []string{"codex", "--dangerously-bypass-approvals-and-sandbox"},
	TaskArgs:   []string{"exec", "--json", "--skip-git-repo-check"},
	ModelFlag:  "--model",
	LockedArgs: []string{"--config", `web_search="disabled"`},
	RepoArgs:   []string{"--dangerously-bypass-hook-trust"},
	Env:        []string{"CODEX_HOME=${HOME}/.codex"},
	Files:      map[string]string{".codex/config.toml": codexSettings},
	logins:     codexLogins,
	otherLogin: otherCodexLogin,
	prepare:    prepareCodex,
}, {
	name: "pi", npm: "@earendil-works/pi-coding-agent", Bundle: "pi", Output: "pi",
	check: `"$@" --version 2>&1`, // old versions print it to stderr
	adapt: adaptPi,

	Command:     []string{"pi"},
	TaskArgs:    []string{"--print", "--mode", "json"},
	ModelFlag:   "--model",
	IsolateArgs: []string{"--no-approve"},
	RepoArgs:    []string{"--approve"},
	Env:         []string{"PI_CODING_AGENT_DIR=${HOME}/.pi/agent", "PI_OFFLINE=1"},
	logins:      piLogins,
}}

const codexSettings = `check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
`

// codexRouted defines its own provider, because the built-in one tries a WebSocket first.
const codexRouted = `model_provider = "box"
` + codexSettings + `[model_providers.box]
name = "box"
base_url = "${OPENAI_BASE_URL}"
env_key = "OPENAI_API_KEY"
`
