# A catalogue with numbered pages, and a page for each product.
# Start the site with `node fixtures/sites/serve.mjs`. With `--scripted`, set RENDER_MODE=browser.
dataset: products
key: [sku]
fields:
  sku: text
  name: text
  price: number
  stock: number
sources:
  - name: shop
    url_template: ${SITE:-http://127.0.0.1:8123}/shop?page={n}
    render_mode: ${RENDER_MODE:-static}
    format: html
    records: article.product
    map:
      sku: "@data-sku"
      name: h3
      link: h3 a@href
      price: { path: .price, pattern: '([\d,.]+)' }
    detail:
      url: link
      map:
        stock: { path: .stock, pattern: '(\d+) in stock' }
    http: { delay: 50ms } # the default of 1s is for other people's servers
