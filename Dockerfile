FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml requirements.lock hatch_build.py README.md LICENSE ./
COPY web web
COPY src src
RUN uv venv /app && uv pip install --python /app/bin/python --constraints requirements.lock --compile-bytecode .

FROM python:3.12-slim
RUN useradd --system --uid 10001 ensue && install --directory --owner ensue --mode 700 /data
COPY --from=build /app /app
ENV PATH=/app/bin:$PATH ENSUE_HOME=/data
USER ensue
VOLUME /data
EXPOSE 8420
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8420/readyz')"]
ENTRYPOINT ["ensue"]
CMD ["serve", "--host", "0.0.0.0"]
