# Once:  docker compose run --rm --service-ports sluice setup
# Then:  docker compose up -d

services:
  sluice:
    build: .
    restart: unless-stopped
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - data:/var/lib/sluice
    stop_grace_period: 1m

    # bubblewrap works in a user namespace, so it needs no capability and no --privileged.
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined # the default profile forbids new namespaces
      - apparmor=unconfined # the default profile forbids mounts
      - systempaths=unconfined # a /proc with masked parts can't be mounted anew

volumes:
  data:
