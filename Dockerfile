FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
COPY . /source
RUN uv venv /opt/lens && uv pip install --python /opt/lens --no-cache --compile-bytecode --torch-backend cpu \
  -r /source/requirements.txt /source

FROM python:3.11-slim
COPY --from=build /opt/lens /opt/lens
RUN useradd --create-home --uid 1000 lens
USER lens
WORKDIR /home/lens
ENV PATH=/opt/lens/bin:$PATH STREAMLIT_SERVER_HEADLESS=true STREAMLIT_SERVER_BASE_URL_PATH=""
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
  CMD ["python", "-c", "import os, posixpath, urllib.request as r; r.urlopen(posixpath.join('http://127.0.0.1:8501', os.environ['STREAMLIT_SERVER_BASE_URL_PATH'].strip('/'), '_stcore/health'))"]
CMD ["rollout-lens", "serve", "--host", "0.0.0.0", "--port", "8501"]
