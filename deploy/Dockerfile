# From the project's folder: docker build -f deploy/Dockerfile -t mcp-server .
FROM denoland/deno:2.9.6
WORKDIR /app

# Files are named one by one, so that .env and .data never get into an image.
COPY deno.json deno.lock main.ts ./
COPY src src
COPY static static
COPY docs docs
RUN mkdir .data && chown deno .data

USER deno
RUN deno install --frozen --entrypoint main.ts
ENV MCP_HOSTNAME=0.0.0.0 MCP_PORT=3001
EXPOSE 3001
VOLUME /app/.data
HEALTHCHECK --start-period=15s --timeout=5s CMD ["deno", "eval", "--no-config", "Deno.exit((await fetch(`http://127.0.0.1:${Deno.env.get('MCP_PORT')}/health`)).ok ? 0 : 1)"]
ENTRYPOINT ["deno", "run", "-q", "--cached-only", "-P=server", "main.ts"]
CMD ["--no-stdio"]
