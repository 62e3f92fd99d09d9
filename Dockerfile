# One image runs the registry, the endpoints, the monitor and Dask. docker-compose.yml picks the command.
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/riskops UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --extra cluster --extra s3 --no-install-project
COPY . .
RUN uv sync --frozen --no-default-groups --extra cluster --extra s3 --no-editable

FROM python:3.12-slim
# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home riskops \
    && install -d -o riskops -m 700 /var/lib/riskops
COPY --from=build /opt/riskops /opt/riskops
ENV PATH=/opt/riskops/bin:$PATH RISKOPS_HOME=/var/lib/riskops
USER 10001
WORKDIR /home/riskops
CMD ["riskops", "--help"]
