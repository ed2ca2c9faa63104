# djLint's formatter leaves a long line alone where a break could change the page.
- rule:
    name: L001
    message: Break this line, which has more than 120 characters.
    flags: re.MULTILINE
    patterns:
      # A line cannot be broken if it is one template tag, one attribute or one pre element.
      - '^(?! *(\{%[^%\n]*%\}|(<\w+ )?[\w-]+="[^"\n]*">?|<pre>.*</pre>)$).{121,}'
