// The site of the render case: a React application that is drawn only in the browser.
import { useEffect, useState } from 'react'
import { createRoot } from 'react-dom/client'

function Article({ title, paragraphs, links }) {
  return (
    <>
      <nav>
        {links.map((href) => (
          <a key={href} href={href}>
            {href}
          </a>
        ))}
      </nav>
      <main>
        <h1>{title}</h1>
        {paragraphs.map((text) => (
          <p key={text}>{text}</p>
        ))}
      </main>
    </>
  )
}

function App() {
  const [article, setArticle] = useState()
  useEffect(() => {
    fetch(`/api${location.pathname}`)
      .then((response) => response.json())
      .then(setArticle)
  }, [])
  return article ? <Article {...article} /> : <p>Loading…</p>
}

createRoot(document.getElementById('root')).render(<App />)
