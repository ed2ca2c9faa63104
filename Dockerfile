FROM python:3.11-slim AS build
RUN pip install --no-cache-dir "uv>=0.9"
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/calbc uv sync --frozen --extra postgres --extra s3 \
    --no-editable --no-cache --no-python-downloads

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home calbc && install -d -o calbc -m 700 /data
COPY --from=build /opt/calbc /opt/calbc
ENV PATH=/opt/calbc/bin:$PATH CALBC_DATA_DIR=/data
USER calbc
WORKDIR /home/calbc
VOLUME /data
EXPOSE 8000
CMD ["calbc", "serve", "--host", "0.0.0.0"]
