services:
  errand:
    build: .
    restart: unless-stopped
    env_file: .env
    # These win over .env, whose values would suit the host and not the container.
    environment:
      WEB_HOST: 0.0.0.0
      WEB_PORT: "3000"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - data:/var/lib/errand/data
      # - ./errand.config.ts:/var/lib/errand/errand.config.ts:ro
      # - ./mcp.json:/var/lib/errand/mcp.json:ro
    # For a model server on the host: OPENAI_BASE_URL=http://host.docker.internal:11434/v1
    extra_hosts:
      - host.docker.internal:host-gateway
    # Reaps what MCP servers leave behind.
    init: true
    stop_grace_period: 15s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local

volumes:
  data:
