# What shops' tools and public data sets call things. Names are compared in lower case, without
# spaces or punctuation, so `userid` also stands for `User ID` and for the nested `user.id`.

# Each role's names, best first, in any file. Erasures made by earlier releases are matched through
# these, so a new name goes under `tables`.
columns:
  session: session sessionid sessionkey visitid
  user: user userid reviewerid visitorid customerid authorid clientid reviewer customer author username
  item: item itemid parentasin asin productid businessid aid sku hotelid movieid bookid appid listingid
    product
  rating: rating overall stars score starrating reviewrating reviewscore ratings
  text: text reviewtext review reviewbody body reviewcontent content comment comments
  time: time timestamp ts unixreviewtime eventtime datetime createdat date reviewdate eventdate
  review_id: reviewid
  split: split
  feature: feature
  title: title name itemname producttitle productname movietitle booktitle
  rank: rank
  pair: pair
  fluency: fluency
  informativeness: informativeness
  polarity: polarity
  keywords: keywords
  evidence: evidence

# The names that follow those in each of a shop's three tables, and in `all` of them.
tables:
  all:
    item: productexternalid externalproductid productsku skuid stockcode itemsku variantsku lineitemsku
      producthandle articleid propertiesproductid propertiessku propertiesitemid offerid packagename
      gtin hotelname productname producttitle itemname lineitemname
    parent: itemgroupid productparent parentproductid parentsku productgroupid parent
  reviews:
    user: consumerid reviewconsumeruserid reviewuseremail reviewusername
      revieweremail authoremail customeremail consumeremail useremail email reviewername
      reviewerdisplayname consumername authorname customername displayname nickname
    rating: reviewstars reviewerscore myrating productrating overallrating ratingvalue ratingsoverall
    text: reviewdescription reviewcomment reviewmessage myreview commentcontent feedback
    headline: reviewtitle reviewheadline headline reviewsummary summary title subject
    pros: pros pro positivereview reviewpros reviewpositive positives liked advantages
    cons: cons con negativereview reviewcons reviewnegative negatives disliked disadvantages
    time: reviewtimestamp reviewcreationdate reviewcreatedutc reviewcreated reviewsubmitdateandtime
      reviewsubmitmillissinceepoch reviewtime timeofday datecreatedgmt createdatutc datecreated
      createddate creationdate created submittedat submissiontime postedat dateposted publishedat
    zone: timezone tz
    status: status reviewstatus curated commentapproved moderationstatus approvalstatus reviewstate
      moderationstate publishstatus commentstatus state
      published ispublished approved isapproved visible isvisible
  events:
    session: usersession gasessionid eventparamsgasessionid domainsessionid contextsessionid
      propertiessessionid
    user: customeremail billingemail email
    visitor: anonymousid userpseudoid domainuserid visitorid clientid fullvisitorid cookieid deviceid
      distinctid
    order: order orderid ordernumber orderno invoiceno invoice invoiceid basket basketid receiptid
      transactionid
    type: ecommerceactiontype eventtype eventname event actiontype action behaviortype behaviourtype
      interactiontype transactiontype eventaction behavior behaviour type
    quantity: quantity qty lineitemquantity itemquantity
    status: financialstatus orderstatus paymentstatus status
    time: eventtimestamp derivedtstamp collectortstamp actiontime timestampms timestampmicros occurredat
      invoicedate orderdate orderdatetime datecreated purchasedate transactiondate timeofday ordertime
      transactiontime
    zone: timezone tz
  items:
    item: id handle gid
    title: gtitle hotelname description
    category: category categories productcategory producttype categorypath categorycode categoryl1
      googleproductcategory maincategory genres genre department categoryid type
    brand: brand vendor manufacturer brandname store maker
    price: price variantprice regularprice unitprice currentprice saleprice
    stock: instock availability stockstatus available isavailable stock stockquantity variantinventoryqty
      inventoryquantity inventory
    description: description productdescription bodyhtml shortdescription details
    link: link url producturl permalink
    picture: picture imagelink image imageurl imagesrc imurl images thumbnail

# Statuses under these names are believed only where some value is a known word: `state` may be Ohio.
loose_statuses: state published ispublished approved isapproved visible isvisible
# Under these, true and 1 mean published. Elsewhere a number may mean anything.
flags: commentapproved published ispublished approved isapproved visible isvisible

# A file with all the columns of `when` has only these names for the roles that are listed.
# A research set is read `as_published`: no headline stands in for a text, and no session is split.
layouts:
  - name: WooCommerce reviews
    when: commentid commentpostid
    item: commentpostid productsku
    user: userid commentauthoremail commentauthor
    review_id: commentid
    time: commentdategmt commentdate
    guest: "0"
  - name: Shopify orders
    when: name lineitemquantity
    order: name
  - name: Shopify products
    when: handle title variantsku
    parent: handle
  - name: Snowplow
    when: appid domainuserid
    item: productid productsku itemid sku tisku
  - name: Google Merchant product reviews
    when: reviewid reviewtimestamp content
    item: item itemid productid sku productsku productsproductproductidsskussku gtin mpn producturl
      productname
  - name: Goodreads library
    when: bookid author myrating
    user: ""
    headline: ""
    time: dateread dateadded
    unrated: "0"
  - name: Letterboxd diary
    when: name year review
    item: item itemid movieid name
  - name: Trustpilot
    when: reviewstars reviewcreatedutc
    without_items: Reviews without a product's SKU are of the shop itself. Export product reviews.
  - {name: Diginetica, when: sessionid timeframe eventdate, as_published: true}
  - {name: Amazon 2014 and 2018, when: asin reviewerid overall, as_published: true}
  - {name: Amazon 2023, when: asin parentasin userid, as_published: true}
  - {name: Fine Foods, when: productid userid score summary text time, as_published: true}

# Files without a header, by their first line.
headless:
  - line: '"?\d+"?[,;\t]"?\d{4}-\d\d-\d\dT[\d:.]+Z"?[,;\t]"?\d+"?[,;\t]' # Yoochoose
    columns: session time item
  - line: '\d+(::|\t)\d+\1[\d.]{1,3}\1\d{9,10}$' # MovieLens
    columns: user item rating time

statuses:
  published: published publish approved approve accepted ok live public visible active posted
    autopublished autoapproved
  unpublished: unpublished notpublished spam notyet pending rejected declined denied hidden hold onhold
    trash posttrashed deleted removed archived draft flagged reported unapproved notapproved disapproved
    awaitingmoderation inmoderation inreview underreview submitted escalated blocked private inactive
  "true": "true yes y t 1"
  "false": "false no n f 0"

# Rows that are no published review of a product: the columns that show it, by the values that do.
# Values are in lower case, and 1, 0, yes and no are true and false.
marks:
  - reason: hidden or deleted
    columns: hidden ishidden deleted isdeleted spam isspam archived unpublished
    values: "true|y|t"
  - reason: a reply
    columns: commentparent parentcommentid parentreviewid inreplyto isreply
    values: "(?!(false|n|f|null|none|nan|n/a|.n)$).+"
  - reason: a reply
    columns: commenttype authortype authorrole reviewertype
    values: reply|response|shop|store|merchant|owner|seller|admin|staff|developer
  - {reason: no review, columns: commenttype, values: order_note|pingback|trackback}
  - reason: a review of the shop itself
    columns: productid productsku sku producthandle item itemid
    values: yotpo_site_reviews|judgeme-shop-reviews
  - reason: a review of the shop itself
    columns: reviewtype reviewabletype
    values: (site|shop|store|service|company)([ _-]?review)?

# How an event is taken: by the first pattern that its type's words match.
types:
  - [ignore, 'remove|\b(delete|refund|cancel|return|impression|dislike|unlike|unfav|void|fail|abandon)']
  - [ignore, '\b(item list|list view|product list|list filter|promotion view|view promotion)']
  - [ignore, '\b(search(?!.*(click|select))|view cart|cart view|promo view)']
  - [cart, 'cart|basket|\bbag\b|wish|\bfav|checkout|\badd (shipping|payment)|payment info|^add$|^product added$']
  - [purchase, '\b(purchas|buy|bought|order|transaction|sale|paid|conversion|book(ed|ing))']
  - [view, 'view|click|detail|select|\b(pv|watch|play|listen|read|open|visit|like|rate|rating)']

# Ids that stand for no value. The doubtful ones can be real, so their counts decide.
placeholders:
  nothing: 'NULL|\\N|NaN|<NA>|#N/A|\(not set\)|\(none\)|undefined'
  nobody: '(?i)\(?(anon|anonym(ous|e|o)?|guest|unknown|not set|\[deleted\]|undefined)( (user|customer|reviewer|buyer))?\)?|(an?|amazon|kindle|verified) (customer|buyer|reviewer|google user)|0{8}(-0{4}){3}-0{12}'
  often: '(?i)null|none|nan|nil|n/a|-+|-1|\?'
  seldom: 'NA|0'
  text: '(?i)[\s.,!/-]*(no (negative|positive|comments?|title|text)s?|none|nothing( at all)?|n/?a|nil|null|nan|same as (the )?title|(see|as (in|per)) (the )?(title|headline|above)|(one|two|three|four|five|\d) stars?|)[\s.,!/-]*'

# How a column of stock starts, where it has no number.
in_stock: '(true|y|t)$|instock|available|limited|lowstock|auflager|enstock|disponible'
out_of_stock: '(false|n|f)$|out|sold|unavailable|not|discontinued|(on)?backorder|preorder|nicht|ausverkauft'

# Hours from UTC.
zones: {UTC: 0, GMT: 0, Z: 0, WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3,
  MSK: 3, SAST: 2, SGT: 8, HKT: 8, AWST: 8, JST: 9, KST: 9, ACST: 9.5, ACDT: 10.5, AEST: 10, AEDT: 11,
  NZST: 12, NZDT: 13, NST: -3.5, NDT: -2.5, BRT: -3, AST: -4, ADT: -3, EST: -5, EDT: -4, CST: -6, CDT: -5,
  MST: -7, MDT: -6, PST: -8, PDT: -7, AKST: -9, AKDT: -8, HST: -10}
places:
  Eastern Time (US & Canada): America/New_York
  Central Time (US & Canada): America/Chicago
  Mountain Time (US & Canada): America/Denver
  Pacific Time (US & Canada): America/Los_Angeles
  London: Europe/London
