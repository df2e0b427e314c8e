# An image for every node, with the packages and the default models, so that none needs the internet.
FROM rayproject/ray:2.61.0-py311-gpu

WORKDIR /home/ray/prag-ray
COPY --chown=ray:users pyproject.toml constraints.txt README.md ./
COPY --chown=ray:users prag_ray prag_ray
COPY --chown=ray:users jobs jobs
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && python -m prag_ray.pipeline.models
ENV HF_HUB_OFFLINE=1 \
    RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=prag_ray.serve.proxy.middleware
