package devcontainer

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const servicesConfig = `{"dockerComposeFile": "../compose.yml", "service": "app"%s}`

// withServices returns a Compose file whose app has the given fields, and then the other services.
func withServices(app, others string) string {
	return "x-i: &i {image: i}\nservices:\n  app: {<<: *i, " + app + "}\n" + others
}

func serviceNames(c *Config) string {
	var names []string
	for _, s := range c.Compose.Services {
		names = append(names, s.Name+[]string{"", ":healthy", ":completed"}[s.Until]+map[bool]string{true: "?"}[s.Optional])
	}
	return strings.Join(names, " ")
}

func TestWhichServicesStart(t *testing.T) {
	const others = `
  db: {<<: *i}
  api: {<<: *i, depends_on: {db: {condition: service_healthy}, app: {condition: service_started}}}
  tool: {<<: *i, profiles: [tools], depends_on: [db]}
  faulty: {image: [x], depends_on: [nothing], extends: nothing}
`
	for _, tt := range []struct{ app, more, config, env, want string }{
		{want: ""},
		{app: "depends_on: [api]", want: "db:healthy api"},
		{app: "network_mode: 'service:db'", want: "db"},
		{app: "links: ['db:store']", want: "db"},
		{app: "depends_on: {db: {condition: service_completed_successfully}}", want: "db:completed"},
		{app: "depends_on: {api: {required: false}}", want: "db:healthy? api?"},
		{app: "depends_on: {api: {required: false}}", config: `, "runServices": ["api"]`, want: "db:healthy api"},
		{app: "depends_on: {tool: {required: false}, gone: {required: false}}", want: ""},
		{config: `, "runServices": ["app", "tool"]`, want: "db tool"},
		{env: "COMPOSE_PROFILES=a, tools", want: "db tool"},
		{env: "COMPOSE_PROFILES=tool", want: ""},
		{more: "  side: {<<: *i, network_mode: 'service:app'}", want: "side"},
		{more: "  side: {<<: *i, network_mode: 'service:app'}", config: `, "runServices": ["db"]`, want: "db"},
	} {
		c := mustRead(t, fmt.Sprintf(servicesConfig, tt.config), "compose.yml", withServices(tt.app, others+tt.more), ".env", tt.env)
		equal(t, fmt.Sprint(tt), serviceNames(c), tt.want)
	}
}

func TestService(t *testing.T) {
	c := mustRead(t, fmt.Sprintf(servicesConfig, ""), "init/a.sql", "", "linked", "-> init", "away", "-> ..", "db.env", "\ufeffA=file\r\nB=file", "compose.yml",
		withServices("links: ['db:store']", `
  base: {image: postgres, ports: ["127.0.0.1:5433:5432", "53:53/udp", "1-2:1-2"], healthcheck: {interval: 2s, retries: 9}, volumes: ["old:/data"]}
  db:
    extends: base
    container_name: shop-db
    networks: {back: {aliases: [sql, "no good"]}}
    entrypoint: []
    command: postgres -c "a b" 'c"d' e\ f "" && $$X
    env_file: [db.env, {path: none.env, required: false}]
    environment: [B=own]
    user: "999:999"
    working_dir: /srv
    expose: [8080]
    restart: on-failure:3
    stop_signal: SIGINT
    healthcheck: {test: pg_isready}
    tmpfs: /run:size=1m
    volumes:
      - data:/data/
      - /anonymous
      - ./linked/new:/init:ro,z
      - {type: tmpfs, target: /scratch}
      - ./away/x:/away
      - ~/.ssh:/ssh
`))
	equal(t, "services", c.Compose.Services, []Service{{
		Name: "db", Aliases: []string{"shop-db", "sql", "store"}, Image: "postgres",
		Entrypoint: []string{}, Command: []string{"postgres", "-c", "a b", `c"d`, "e f", "", "&&", "$X"},
		Env: []string{"A=file", "B=own"}, User: "999:999", Dir: "/srv", Ports: []uint16{5432, 8080},
		Mounts:  []ServiceMount{{Volume: "data", Target: "/data"}, {Target: "/anonymous"}, {Path: "init/new", Target: "/init", ReadOnly: true}},
		Tmpfs:   []string{"/scratch", "/run"},
		Health:  HealthCheck{Test: []string{"CMD-SHELL", "pg_isready"}, Interval: 2 * time.Second, Retries: 9},
		Restart: RestartOnFailure, StopSignal: "SIGINT",
	}})
	equal(t, "ignored", fields(c.Ignored), "services.db.volumes services.db.volumes services.db.ports")
}

func TestComposeVariables(t *testing.T) {
	t.Setenv("HOST", "from-the-host")
	p := project(testFile, `{"dockerComposeFile": "compose.yml", "service": "app"}`,
		".env", "TOP=top\nNEAR=top\nGIVEN=top", ".devcontainer/.env", "NEAR=near\nEMPTY=\nCOPY=${GIVEN}${HOST}",
		"secret.env", "SECRET=1", "link.env", "-> secret.env", ".git/config", "TOKEN=1", "out.env", "-> ../out.env",
		"db/.env", "NEAR=db\nOWN=db", "db/compose.yml", "services: {db: {build: ., environment: [NEAR, OWN]}}", "db/Dockerfile", "",
		".devcontainer/compose.yml", `
include: [../db/compose.yml, ../../other.yml, "oci://example.test/x"]
services:
  app:
    image: i
    depends_on: [db]
    env_file: [../link.env, ../.git/config, ../out.env, missing.env]
    environment: [TOP, NEAR, GIVEN, COPY, HOST, OWN, "A=${EMPTY-x}${EMPTY:-y}${EMPTY:?z}${TOP:?z}${TOP:+w}"]
`)
	p.User = &User{Env: []string{"GIVEN=given"}, Hides: func(name string) bool { return name == "secret.env" }}
	c, err := Read(p, testFile)
	equal(t, "error", err, nil)
	rt, _ := c.Apply("")
	equal(t, "the box's", rt.Container(nil), []string{"TOP=top", "NEAR=near", "GIVEN=given", "COPY=given", "A=ytopw"})
	equal(t, "the included service's", c.Compose.Services[0].Env, []string{"NEAR=near", "OWN=db"})
	equal(t, "its build", c.Compose.Services[0].Build.Dockerfile, "db/Dockerfile")
	equal(t, "files", c.Compose.EnvFiles, []string{".env", ".devcontainer/.env", "db/.env"})
	equal(t, "ignored", fields(c.Ignored), "${HOST}"+strings.Repeat(" services.app.env_file", 4)+" ${OWN}")
	equal(t, "unsupported", fields(c.Unsupported), "include include")
}

func TestServiceErrors(t *testing.T) {
	chain := ""
	for i := range 20 {
		chain += fmt.Sprintf("  s%d: {<<: *i, depends_on: [s%d]}\n", i, i+1)
	}
	for _, tt := range []struct{ db, want string }{
		{"{<<: *i, depends_on: [x]}", `compose.yml:4:29: the Compose files have no service "x"`},
		{"{<<: *i, depends_on: [db]}", "depend on each other in a loop: app, db, db"},
		{"{<<: *i, depends_on: {app: {condition: ready}}}", "condition must be"},
		{"{<<: *i, depends_on: [s0]}\n" + chain, "at most 16 services"},
		{"{<<: *i, depends_on: ['../x']}\n  '../x': {<<: *i}", `"../x" can't be a service's name`},
		{"{command: a}", `service "db" has no build, and no image`},
		{"{build: ..}", "is outside the project"},
		{"{<<: *i, command: 'a \"b'}", "command has a quote that is not closed"},
		{"{<<: *i, volumes: ['data:relative']}", `can't mount at "relative"`},
		{"{<<: *i, working_dir: app}", "working_dir must be an absolute path"},
		{"{<<: *i, healthcheck: {test: [curl, x]}}", "starts with CMD"},
		{"{<<: *i, healthcheck: {test: {a: b}}}", "must be a string"},
		{"{<<: *i, healthcheck: {interval: 5}}", "interval must be a duration"},
		{"{<<: *i, healthcheck: {retries: -1}}", "retries must be a whole number"},
		{"{<<: *i}\ninclude: [compose.yml]", "include each other in a loop"},
		{"{<<: *i}\ninclude: [gone.yml]", "gone.yml does not exist"},
	} {
		_, err := read(fmt.Sprintf(servicesConfig, ""), "compose.yml", withServices("depends_on: [db]", "  db: "+tt.db))
		fails(t, oneLine(tt.db), err, tt.want)
	}
}

func TestSharedPortsAreReported(t *testing.T) {
	c := mustRead(t, fmt.Sprintf(servicesConfig, ""), "compose.yml", withServices("depends_on: [a, b, c]", `
  a: {<<: *i, expose: [5432], ports: ["5432:5432"]}
  b: {<<: *i, ports: ["5433:5432"]}
  c: {<<: *i, ports: ["5432:5433"]}`))
	equal(t, "unsupported", fields(c.Unsupported), "services.b.ports")
}
